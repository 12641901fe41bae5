//! Text for people. What comes from elsewhere goes through [`line`], [`lines`] or a [`Table`], so
//! that it cannot steer the terminal.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Warn,
    Bad,
}

impl Tone {
    pub fn paint(self, text: &str) -> String {
        let style = match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warn => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
        };
        format!("{style}{}{style:#}", line(text))
    }
}

/// `text` on one line, without control characters.
pub fn line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// `text` with no control characters but line breaks and tabs.
pub fn lines(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !"\n\t".contains(character), "")
}

pub fn hint(hint: &str) -> String {
    format!("{} {}\n", Tone::Warn.paint("hint:"), lines(hint))
}

/// Aligned columns under a heading.
pub struct Table<const COLUMNS: usize> {
    rows: Vec<[(Tone, String); COLUMNS]>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(headings: [&str; COLUMNS]) -> Self {
        Self { rows: vec![headings.map(|heading| (Tone::Faint, heading.into()))] }
    }

    pub fn without_headings() -> Self {
        Self { rows: Vec::new() }
    }

    pub fn row(&mut self, cells: [(Tone, &str); COLUMNS]) {
        self.rows.push(cells.map(|(tone, text)| (tone, line(text))));
    }

    pub fn render(&self) -> String {
        let width = |column: usize| self.rows.iter().map(|row| row[column].1.width()).max();
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| width(column).unwrap_or(0));
        let mut table = String::new();
        for row in &self.rows {
            let last = row.iter().rposition(|(_, text)| !text.is_empty()).unwrap_or(0);
            for (column, (tone, text)) in row[..=last].iter().enumerate() {
                table.push_str(&tone.paint(text));
                let padding = if column == last { 0 } else { widths[column] + 2 - text.width() };
                table.extend(std::iter::repeat_n(' ', padding));
            }
            table.push('\n');
        }
        table
    }
}
