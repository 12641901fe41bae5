//! The command line, and what becomes of one that is wrong.

use std::ffi::OsString;

use clap::{
    CommandFactory, FromArgMatches, Parser,
    error::{ContextKind, ErrorKind},
};
use kit_protocol::{Error, ErrorCode, Result};

use crate::{app::App, commands::Command};

/// Finds command-line tools, passes events between them, keeps their secrets and works with coding
/// agents. The daemon behind it starts by itself.
#[derive(Parser)]
#[command(name = "kitctl", bin_name = "kitctl", version, disable_version_flag = true)]
#[command(args_override_self = true)]
pub struct Cli {
    /// Print one line of JSON for each result or failure
    #[arg(long, global = true)]
    json: bool,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = clap::ArgAction::Version)]
    version: (),
    #[command(subcommand)]
    command: Option<Command>,
}

/// Exits by itself after printing help or the version.
pub fn parse(args: &[OsString]) -> (App, Result<Command>) {
    let error = match Cli::command().try_get_matches_from(args) {
        Ok(matches) => match Cli::from_arg_matches(&matches) {
            Ok(Cli { json, command: Some(command), .. }) => {
                let levels =
                    std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand());
                let name = levels.map(|(name, _)| name).collect::<Vec<_>>().join(" ");
                return (App::new(name, json), Ok(command));
            }
            Ok(_) => {
                let _ = Cli::command().print_help();
                std::process::exit(0);
            }
            Err(error) => error,
        },
        Err(error) => error,
    };
    let own = args.iter().skip(1).map(|arg| arg.to_string_lossy()).take_while(|arg| arg != "--");
    let json = own.clone().any(|arg| arg == "--json");
    if !error.use_stderr()
        || (!json && error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand)
    {
        error.exit();
    }
    let word = own.clone().find(|arg| !arg.starts_with('-')).unwrap_or_default().into_owned();
    let error = usage_error(&error, &word);
    (App::new(word, json), Err(error))
}

fn usage_error(error: &clap::Error, word: &str) -> Error {
    let is_known = Cli::command().find_subcommand(word).is_some();
    let help = if is_known { format!("kitctl {word} --help") } else { "kitctl --help".into() };
    let suggestion =
        error.get(ContextKind::SuggestedSubcommand).or(error.get(ContextKind::SuggestedArg));
    let hint = match suggestion {
        Some(similar) => format!("did you mean {similar}? See `{help}`"),
        None => format!("see `{help}`"),
    };
    let rendered = error.render().to_string();
    let first_paragraph =
        rendered.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let message = first_paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    match error.kind() {
        ErrorKind::InvalidSubcommand => Error::new(ErrorCode::UNKNOWN_COMMAND, message),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            Error::new(ErrorCode::USAGE, format!("{word} needs a subcommand"))
        }
        _ => Error::new(ErrorCode::USAGE, message),
    }
    .with_hint(hint)
}
