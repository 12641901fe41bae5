//! A subagent in Claude Code's format, from which the others' are made.

use kit_protocol::{Error, Result, install::FileSource};
use serde_json::Value;

use super::{
    Site,
    frontmatter::{Markdown, plain},
};

pub struct Subagent {
    pub name: String,
    pub description: String,
    pub effort: Option<String>,
    pub max_turns: Option<u32>,
    pub prompt: String,
    /// Nothing if it may use every tool.
    granted: Option<Vec<String>>,
    barred: Vec<String>,
}

impl Subagent {
    pub const EDITING: &[&str] = &["Edit", "Write", "MultiEdit", "NotebookEdit"];

    /// Converts the subagent in `source` with `convert`.
    pub fn convert(
        site: &Site,
        source: &FileSource,
        convert: impl FnOnce(Self) -> Result<String>,
    ) -> Result<String> {
        site.convert(source, |markdown| convert(Self::new(&source.name, markdown)))
    }

    fn new(name: &str, markdown: &Markdown) -> Self {
        let name = markdown.text("name").unwrap_or_else(|| name.into());
        let mut barred = tool_names(markdown, "disallowedTools").unwrap_or_default();
        if markdown.text("permissionMode").as_deref() == Some("plan") {
            barred.extend(Self::EDITING.iter().chain(&["Bash"]).map(|&tool| tool.to_owned()));
        }
        Self {
            description: markdown.summary().unwrap_or_else(|| name.clone()),
            name,
            effort: markdown.text("effort"),
            max_turns: markdown
                .text("maxTurns")
                .and_then(|it| it.parse().ok())
                .filter(|it| *it > 0),
            prompt: markdown.body.into(),
            granted: tool_names(markdown, "tools").filter(|all| !all.iter().any(|it| it == "*")),
            barred,
        }
    }

    pub fn is_restricted(&self) -> bool {
        self.granted.is_some() || !self.barred.is_empty()
    }

    /// Whether it may have a tool of another agent's that does the work of these. A grant of part
    /// of one, such as `Bash(git:*)`, is not enough, and a bar on part of one is a bar.
    pub fn may_use(&self, tools: &[&str]) -> bool {
        let is_barred = self
            .barred
            .iter()
            .any(|it| it == "*" || tools.contains(&it.split('(').next().unwrap_or(it)));
        let grants = |granted: &Vec<String>| granted.iter().any(|it| tools.contains(&it.as_str()));
        !is_barred && self.granted.as_ref().is_none_or(grants)
    }

    /// The MCP tools that it may use, as `server__tool` or `server`. Nothing if it may use all.
    pub fn mcp_tools(&self) -> Option<Vec<&str>> {
        if self.barred.iter().any(|it| it == "*" || it.starts_with("mcp__")) {
            return Some(Vec::new());
        }
        Some(self.granted.as_ref()?.iter().filter_map(|it| it.strip_prefix("mcp__")).collect())
    }

    /// The names that another agent has for the tools it may use, in the order of its own list.
    /// `table` gives each of those names with the tools whose work it does.
    pub fn tools_in(&self, table: &[(&'static str, &[&str])]) -> Result<Vec<&'static str>> {
        let mut usable: Vec<_> = table.iter().filter(|(_, own)| self.may_use(own)).collect();
        usable.sort_by_key(|(_, own)| {
            self.granted.iter().flatten().position(|it| own.contains(&it.as_str()))
        });
        if usable.is_empty() {
            // With no list the agent would give it every tool, or a set of its own choosing.
            return Err(Error::invalid_input("this agent has none of the subagent's tools"));
        }
        Ok(usable.into_iter().map(|(name, _)| *name).collect())
    }
}

/// A YAML list, or names between commas or spaces. Nothing if the attribute is absent or blank.
fn tool_names(markdown: &Markdown, key: &str) -> Option<Vec<String>> {
    let text = match markdown.attributes.get(key)? {
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        _ => markdown.text(key)?,
    };
    let mut depth = 0;
    let names = text.split(|it: char| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        depth <= 0 && (it == ',' || it.is_whitespace())
    });
    Some(names.filter(|name| !name.is_empty()).map(Into::into).collect())
}
