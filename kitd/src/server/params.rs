//! Reading a request's parameters.

use std::{borrow::Cow, sync::OnceLock};

use indexmap::IndexMap;
use jsonrpsee::types::Params;
use kit_protocol::{Context, Error, Platform, Request, Result, catalog, text};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// Reads one method's parameters.
#[derive(Default)]
pub struct Reader {
    /// Found on first use, since few processes need more than a few methods'.
    names: OnceLock<Vec<String>>,
}

impl Reader {
    /// The request, and the caller's context if the method takes one and it was sent.
    pub fn read<R: Request>(&self, params: &Params<'_>) -> Result<(R, Option<Context>)> {
        let json = match params.as_str() {
            Some(object) if object.starts_with('{') => object,
            Some(array) if !array.trim_matches(['[', ']', ' ']).is_empty() => {
                return Err(Error::invalid_params("parameters go by name, in an object"));
            }
            _ => "{}",
        };
        text::check_values(json.as_bytes())
            .map_err(|excess| Error::invalid_params(format!("the parameters are {excess}")))?;
        let mut members: IndexMap<Cow<'_, str>, &RawValue> =
            serde_json::from_str(json).map_err(bad)?;
        let ctx = members.swap_remove("ctx").filter(|_| R::TAKES_CONTEXT);
        for given in members.keys() {
            refuse_misspelling(given, self.names.get_or_init(catalog::parameter_names::<R>))?;
        }
        let ctx: Option<Context> = ctx.map_or(Ok(None), |ctx| parse(ctx.get()))?;
        ctx.as_ref().map_or(Ok(()), check_context)?;
        Ok((parse(json)?, ctx))
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    text::parse_json(json).map_err(bad)
}

fn bad(cause: serde_json::Error) -> Error {
    // The position is one in what the client library sent, which its user has never seen.
    let cause = cause.to_string();
    let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
    let cause = cause.replace("recursion limit exceeded", "nested over the limit of 128 deep");
    Error::invalid_params(format!("bad parameters: {cause}"))
        .with_hint("rpc.discover describes each method")
}

/// An unknown name is ignored, as a later client may send one. But `dry_run` is no later version's,
/// and ignoring it would do what the caller asked not to be done.
fn refuse_misspelling(given: &str, names: &[String]) -> Result<()> {
    if names.iter().any(|name| name == given) {
        return Ok(());
    }
    let bare =
        |name: &str| name.replace(['_', '-'], "").to_lowercase().trim_end_matches('s').to_owned();
    let given_bare = bare(given);
    match names.iter().find(|name| bare(name) == given_bare) {
        Some(name) => Err(Error::invalid_params(format!("there is no parameter {given}"))
            .with_hint(format!("did you mean {name}?"))),
        None => Ok(()),
    }
}

fn check_context(ctx: &Context) -> Result<()> {
    if ctx.platform != Platform::default() {
        return Err(Error::invalid_params(
            "ctx.platform is not the system that the daemon runs on",
        ));
    }
    ctx.cwd()
        .has_root()
        .then_some(())
        .ok_or_else(|| Error::invalid_params("ctx.cwd must be absolute"))
}
