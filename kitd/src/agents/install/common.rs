//! The kinds of item that several agents take in the same way.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use kit_protocol::{
    Error, ErrorCode, IoContext, Result,
    agent::AgentId,
    install::{
        AgentIntegration, FileSource, HookMap, InstallProblem, InstallProblemKind, McpServer,
        SkillSource,
    },
};
use serde_json::{Map, Value, json};

use super::{Content, Item, Part, Site, blocks, frontmatter::Markdown, in_file};
use crate::os::{
    edit::{self, config::toml_string, links},
    files,
};

pub const SKILL_FILE: &str = "SKILL.md";
const SOURCE_BYTES: usize = 16 << 20;
const SKILL_BYTES: usize = 64 << 20;
const SKILL_FILES: usize = 5_000;

/// How an agent reads frontmatter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Lenient,
    Strict,
}

impl Site<'_> {
    /// A source file as this agent is to read it.
    pub fn rendered(&self, path: &Path) -> Result<String> {
        Ok(blocks::render(&read_source(path)?.0, self.agent))
    }

    /// What `convert` makes of a Markdown source, once it is rendered for this agent.
    pub fn convert(
        &self,
        source: &FileSource,
        convert: impl FnOnce(&Markdown) -> Result<String>,
    ) -> Result<String> {
        let text = blocks::render(&text_of(source)?.0, self.agent);
        Markdown::parse(&text).and_then(|it| convert(&it)).map_err(|it| in_file(&source.file, it))
    }

    /// The skill in `folder`: a link to its source, or to a copy where this agent needs one.
    pub fn skill(&self, skill: &SkillSource, folder: &Path, reader: Reader) -> Item {
        let (link, file) = (folder.join(&skill.name), skill.dir.join(SKILL_FILE));
        let mut item = Item::attempt(format!("skill {}", skill.name), || {
            let (text, is_utf8) = read_source(&file)?;
            let adapted = self.adapted(&text, is_utf8, reader).map_err(|it| in_file(&file, it))?;
            // A copy cannot take the place of its own source.
            let is_elsewhere =
                |_: &String| edit::resolve_folders(&link) != edit::resolve(&skill.dir);
            let Some(text) = adapted.filter(is_elsewhere) else {
                return Ok(vec![Part::link(link.clone(), &skill.dir)]);
            };
            let copy = self.generated.join("skills").join(&skill.name);
            let mut parts = self.skill_copy(skill, &copy, text)?;
            parts.push(Part::link(link.clone(), copy));
            Ok(parts)
        });
        if item.refusal.is_some() {
            // So that an uninstall finds the link after its source has gone.
            item.parts.push(Part::link(link, &skill.dir));
        }
        item
    }

    /// The files of a skill under `copy`, with its Markdown rendered and `text` for `SKILL.md`.
    pub fn skill_copy(&self, skill: &SkillSource, copy: &Path, text: String) -> Result<Vec<Part>> {
        let (mut parts, mut size) = (vec![Part::file(copy.join(SKILL_FILE), text)], 0);
        let walk = walkdir::WalkDir::new(&skill.dir).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry.map_err(std::io::Error::from).at("copy", &skill.dir)?;
            let path = entry.path();
            let Ok(relative) = path.strip_prefix(&skill.dir) else { continue };
            if !entry.file_type().is_file() || relative == Path::new(SKILL_FILE) {
                continue;
            }
            let bytes = match path.extension().is_some_and(|it| it == "md") {
                true => self.rendered(path)?.into(),
                false => read_bytes(path)?,
            };
            size += bytes.len();
            if size > SKILL_BYTES || parts.len() >= SKILL_FILES {
                let (dir, mib) = (skill.dir.display(), SKILL_BYTES >> 20);
                return Err(Error::limit(format!(
                    "{dir} is over the limit of {SKILL_FILES} files or {mib} MiB"
                )));
            }
            let executable = entry.metadata().is_ok_and(|it| links::is_executable(&it));
            parts.push(Part::new(copy.join(relative), Content::File { bytes, executable }));
        }
        Ok(parts)
    }

    /// A Markdown file in the home's `folder`, under the step `<kind> <name>`.
    pub fn markdown(&self, kind: &str, source: &FileSource, folder: &str, reader: Reader) -> Item {
        let name = format!("{}.md", source.name);
        let mut item = Item::attempt(format!("{kind} {}", source.name), || {
            let (text, is_utf8) = text_of(source)?;
            match self.adapted(&text, is_utf8, reader).map_err(|it| in_file(&source.file, it))? {
                Some(text) => Ok(self.generated_file(folder, &name, text)),
                None => Ok(vec![as_it_is(source, self.home.join(folder).join(&name))?]),
            }
        });
        if item.refusal.is_some() {
            item.parts.push(Part::link(self.home.join(folder).join(name), &source.file));
        }
        item
    }

    /// A file in kit's own folder, linked from the home's `folder`.
    pub fn generated_file(&self, folder: &str, name: &str, text: String) -> Vec<Part> {
        let (file, link) =
            (self.generated.join(folder).join(name), self.home.join(folder).join(name));
        match links::TO_FILES {
            true => vec![Part::file(file.clone(), text), Part::link(link, file)],
            false => vec![Part::file(link, text)],
        }
    }

    pub fn memory(&self, integration: &AgentIntegration) -> Option<Item> {
        let agent = crate::agents::agent(self.agent).install;
        let (source, file) = (integration.memory.as_ref()?, agent.memory_file(self.home)?);
        let block = |text| vec![Part::new(file.clone(), Content::Block(text)).marked()];
        Some(match read_source(source) {
            Ok((text, _)) => Item::new("memory", block(render_memory(&text, self.agent))),
            Err(error) => Item::new("memory", block(String::new())).failed(&error),
        })
    }

    /// Each group as a part of the list for its event in `file`.
    pub fn hooks(&self, file: &Path, hooks: Option<&HookMap>) -> Vec<Part> {
        let events = hooks.into_iter().flatten().filter(|_| !self.options.skip_hooks);
        let groups = events.flat_map(|(event, groups)| groups.iter().map(move |it| (event, it)));
        let groups = groups.filter(|(_, group)| !group.hooks.is_empty());
        groups.map(|(event, it)| Part::element(file.into(), &["hooks", event], json!(it))).collect()
    }

    /// An item for each server, unless they are to be skipped.
    pub fn servers(
        &self,
        servers: &[McpServer],
        parts: impl Fn(&McpServer) -> Vec<Part>,
    ) -> Vec<Item> {
        let servers = servers.iter().filter(|_| !self.options.skip_mcp);
        servers.map(|server| Item::new(format!("mcp {}", server.name), parts(server))).collect()
    }

    /// The text to install in place of a source that the agent cannot be linked to.
    fn adapted(&self, text: &str, is_utf8: bool, reader: Reader) -> Result<Option<String>> {
        let has_blocks = blocks::has_blocks(text);
        let rendered = blocks::render(text, self.agent);
        if reader == Reader::Strict {
            let markdown = Markdown::parse(&rendered)?;
            if !markdown.is_strict {
                return Ok(Some(markdown.made_strict()));
            }
        }
        Ok((has_blocks || !is_utf8).then_some(rendered))
    }
}

pub fn render_memory(text: &str, agent: AgentId) -> String {
    blocks::render(text, crate::agents::agent(agent).install.shares_memory_of().unwrap_or(agent))
}

/// The commands, then the skills that only the user starts, which other agents take as commands.
pub fn commands_and_user_skills(integration: &AgentIntegration) -> Vec<FileSource> {
    integration
        .commands
        .iter()
        .cloned()
        .chain(integration.user_skills.iter().map(skill_file))
        .collect()
}

pub fn skill_file(skill: &SkillSource) -> FileSource {
    FileSource { name: skill.name.clone(), file: skill.dir.join(SKILL_FILE), text: None }
}

/// A link to the source at `path`, or a copy where there can be no link.
pub fn as_it_is(source: &FileSource, path: PathBuf) -> Result<Part> {
    if let Some(text) = &source.text {
        return Ok(Part::file(path, text.clone()));
    }
    let bytes = read_bytes(&source.file)?;
    Ok(match links::TO_FILES {
        true => Part::link(path, &source.file),
        false => Part::new(path, Content::File { bytes, executable: false }),
    })
}

/// A source's text, and whether it is stored just so: as UTF-8, with no byte-order mark.
pub fn text_of(source: &FileSource) -> Result<(String, bool)> {
    source.text.clone().map_or_else(|| read_source(&source.file), |text| Ok((text, true)))
}

fn read_source(path: &Path) -> Result<(String, bool)> {
    let bytes = read_bytes(path)?;
    let text = edit::decode(&bytes, path)?;
    // Lines that end in a bare CR would hide the frontmatter, and a subagent's limits with it.
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    let is_utf8 = text.as_bytes() == bytes;
    Ok((text, is_utf8))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let absent = || Error::new(ErrorCode::NOT_FOUND, format!("{} does not exist", path.display()));
    files::read(path, SOURCE_BYTES).at("read", path)?.ok_or_else(absent)
}

/// A server as `{command, args, env?}`, or as its address and `headers?` under the agent's keys.
pub fn server_entry(server: &McpServer, url_key: &str, headers_key: &str) -> Map<String, Value> {
    let mut entry = Map::new();
    if let Some((command, args)) = server.command.as_deref().and_then(<[_]>::split_first) {
        entry.extend([("command".into(), json!(command)), ("args".into(), json!(args))]);
        entry.extend(unless_empty("env", &server.env));
    } else {
        entry.insert(url_key.into(), json!(server.url));
        entry.extend(unless_empty(headers_key, &server.headers));
    }
    entry
}

pub fn unless_empty(key: &str, map: &Option<IndexMap<String, String>>) -> Option<(String, Value)> {
    map.as_ref().filter(|map| !map.is_empty()).map(|map| (key.into(), json!(map)))
}

/// A long text as a TOML value that can still be read.
pub fn toml_text(text: &str) -> String {
    if text.contains("'''") || text.contains(|it: char| it.is_control() && !"\n\t".contains(it)) {
        return toml_string(text);
    }
    format!("'''\n{text}{}'''", if text.ends_with('\n') { "" } else { "\n" })
}

/// The problem of a config that kit can edit and `agent` reads only as plain JSON.
pub fn not_plain_json(site: &Site, file: &Path, agent: &str) -> Option<InstallProblem> {
    let text = site.peek_text(file).filter(|text| !text.trim().is_empty())?;
    let line = serde_json::from_str::<serde::de::IgnoredAny>(&text).err()?.line();
    Some(InstallProblem {
        kind: InstallProblemKind::Unreadable,
        message: format!("{agent} ignores {} while line {line} is not plain JSON", file.display()),
        hint: "take out its comments and trailing commas".into(),
    })
}

/// The command of each handler in a group of hooks.
pub fn hook_commands(group: &Value) -> Vec<&str> {
    let handlers = group["hooks"].as_array().into_iter().flatten();
    handlers.map(|handler| handler["command"].as_str().unwrap_or_default()).collect()
}

/// Whether one of `groups` runs each command of `group`.
pub fn runs_all_of(groups: &Value, group: &Value) -> bool {
    let present: Vec<_> = groups.as_array().into_iter().flatten().flat_map(hook_commands).collect();
    hook_commands(group).iter().all(|command| present.contains(command))
}
