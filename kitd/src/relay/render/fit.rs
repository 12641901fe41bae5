//! Sections of text, and sharing a size limit among them.

const CUT: &str = "[… cut to fit; `kitctl relay show` has all of it]\n";

pub struct Section {
    heading: String,
    /// The most useful first, since it is the end that is cut.
    body: String,
    /// The bytes that it is sure of.
    share: usize,
    /// Text that a model wrote, which gets spare room only after every fact has.
    is_prose: bool,
}

impl Section {
    pub fn facts(heading: &str, share: usize, lines: impl IntoIterator<Item = String>) -> Self {
        let body = lines.into_iter().map(|line| inert(&line) + "\n").collect();
        let heading = if heading.is_empty() { String::new() } else { format!("\n## {heading}\n") };
        Self { heading, body, share, is_prose: false }
    }

    pub fn prose(heading: &str, share: usize, lines: impl IntoIterator<Item = String>) -> Self {
        Self { is_prose: true, ..Self::facts(heading, share, lines) }
    }

    pub fn is_empty(&self) -> bool {
        self.body.is_empty()
    }

    fn size(&self) -> usize {
        if self.is_empty() { 0 } else { self.heading.len() + self.body.len() }
    }

    fn within(&self, room: usize) -> String {
        if room >= self.size() {
            return if self.is_empty() {
                String::new()
            } else {
                [&*self.heading, &self.body].concat()
            };
        }
        let Some(room) = room.checked_sub(self.heading.len() + CUT.len() + 1) else {
            return String::new();
        };
        let start = &self.body[..self.body.floor_char_boundary(room)];
        // Half a fact could be read as another, but half a paragraph is worth having.
        let kept = if self.is_prose { start } else { &start[..start.rfind('\n').unwrap_or(0)] };
        let end = if kept.is_empty() || kept.ends_with('\n') { "" } else { "\n" };
        [&*self.heading, kept, end, CUT].concat()
    }
}

/// At most `limit` bytes. Each section gets its share, facts first, and then what is left.
pub fn fit(sections: &[Section], limit: usize) -> String {
    let mut order: Vec<_> = (0..sections.len()).collect();
    order.sort_by_key(|index| sections[*index].is_prose);
    let (mut rooms, mut left) = (vec![0; sections.len()], limit);
    for is_spare in [false, true] {
        for &index in &order {
            let section = &sections[index];
            let wanted = if is_spare { section.size() } else { section.size().min(section.share) };
            let given = (wanted - rooms[index]).min(left);
            rooms[index] += given;
            left -= given;
        }
    }
    sections.iter().zip(rooms).map(|(section, room)| section.within(room)).collect()
}

/// One line that can neither close the delimiters around the relay nor begin a line of its own.
fn inert(line: &str) -> String {
    let is_break = |it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}');
    line.replace(is_break, " ").replace("<<<", "‹‹‹").replace(">>>", "›››")
}

/// A code span that the text cannot end.
pub fn code(text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Quoted, so that nothing in it can pass for one of the relay's own headings or facts.
pub fn quote(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| format!("> {line}").trim_end().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_fits_and_stays_inside_the_delimiters() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = ["<", ">", "<<<", ">>>", "\n", "é", "😀", "word ", "`", "\r", "\u{2028}"];
        for _ in 0..300 {
            let mut text = || {
                String::from_iter((0..random.usize(..900)).filter_map(|_| random.choice(pieces)))
            };
            let sections = [
                Section::prose("Prose", 500, quote(&text())),
                Section::facts("Facts", 500, [code(&text()), code(&text())]),
                Section::facts("Small", 200, ["the fact".to_owned()]),
            ];
            let limit = random.usize(700..4000);
            let fitted = fit(&sections, limit);
            assert!(fitted.len() <= limit && fitted.contains("the fact\n"), "{fitted}");
            assert!(!fitted.contains("<<<") && !fitted.contains(">>>"), "{fitted}");
        }
    }
}
