//! The command line, and what becomes of one that is wrong.

use std::ffi::OsString;

use clap::{
    Arg, ArgAction, CommandFactory, FromArgMatches,
    error::{ContextKind, ErrorKind},
};
use kit_protocol::{Error, ErrorCode, Result};

use crate::{
    app::App,
    commands::{self, Command},
};

pub struct Cli;

impl CommandFactory for Cli {
    fn command() -> clap::Command {
        command_for("")
    }

    fn command_for_update() -> clap::Command {
        Self::command()
    }
}

fn command_for(word: &str) -> clap::Command {
    let json = Arg::new("json").long("json").global(true).action(ArgAction::SetTrue);
    let version = Arg::new("version").short('v').short_alias('V').long("version");
    let root = clap::Command::new("kitctl")
        .bin_name("kitctl")
        .version(kit_protocol::VERSION)
        .disable_version_flag(true)
        .args_override_self(true)
        .max_term_width(100)
        .arg(json.help("Print one line of JSON for each result or failure"))
        .arg(version.action(ArgAction::Version).help("Print the version"));
    commands::add_for(word, root).long_about(None).about(
        "Finds command-line tools, passes events between them, keeps their secrets and works with \
         coding agents. The daemon behind it starts by itself.",
    )
}

/// Exits by itself after printing help or the version.
pub fn parse(args: &[OsString]) -> (App, Result<Command>) {
    let first = args.iter().skip(1).find(|arg| *arg != "--json").and_then(|arg| arg.to_str());
    let parsed =
        command_for(first.unwrap_or_default()).try_get_matches_from(args).and_then(|matches| {
            let levels =
                std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand());
            let name = levels.map(|(name, _)| name).collect::<Vec<_>>().join(" ");
            if name.is_empty() {
                let _ = Cli::command().print_help();
                std::process::exit(0);
            }
            Ok((App::new(name, matches.get_flag("json")), Ok(Command::from_arg_matches(&matches)?)))
        });
    parsed.unwrap_or_else(|error| refuse(args, &error))
}

fn refuse(args: &[OsString], error: &clap::Error) -> (App, Result<Command>) {
    let own = args.iter().skip(1).map(|arg| arg.to_string_lossy()).take_while(|arg| arg != "--");
    let json = own.clone().any(|arg| arg == "--json");
    if !error.use_stderr()
        || (!json && error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand)
    {
        error.exit();
    }
    let words: Vec<String> = own.filter(|arg| !arg.starts_with('-')).map(Into::into).collect();
    let word = words.first().cloned().unwrap_or_default();
    (App::new(word, json), Err(usage_error(error, &words)))
}

fn usage_error(error: &clap::Error, words: &[String]) -> Error {
    let (mut command, mut help) = (Cli::command(), String::from("kitctl"));
    for word in words {
        let Some(inner) = command.find_subcommand(word) else { break };
        (command, help) = (inner.clone(), format!("{help} {word}"));
    }
    let takes_trailing = command.get_arguments().any(Arg::is_last_set);
    let suggestion =
        error.get(ContextKind::SuggestedSubcommand).or(error.get(ContextKind::SuggestedArg));
    let hint = match suggestion {
        Some(similar) => format!("did you mean {similar}? See `{help} --help`"),
        None if takes_trailing => {
            format!("the program's own arguments go after `--`; see `{help} --help`")
        }
        None => format!("see `{help} --help`"),
    };
    let rendered = error.render().to_string();
    let first_paragraph =
        rendered.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let message = first_paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    match error.kind() {
        ErrorKind::InvalidSubcommand => Error::new(ErrorCode::UNKNOWN_COMMAND, message),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            Error::new(ErrorCode::USAGE, format!("{help} needs a subcommand"))
        }
        _ => Error::new(ErrorCode::USAGE, message),
    }
    .with_hint(hint)
}
