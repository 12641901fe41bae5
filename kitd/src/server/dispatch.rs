//! JSON-RPC 2.0 on one connection: from a line to the handlers that it names, and back.

use std::{
    borrow::Cow,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use jsonrpsee::{
    Extensions,
    core::server::{
        BoundedSubscriptions, ConnectionId, MethodCallback, MethodResponse, MethodSink,
        SubscriptionState,
    },
    types::{Id, Params},
};
use kit_protocol::{
    Effect, Error, ErrorCode, Request as _, Result, daemon, headless, limits, text,
};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{
    router::{Routes, error_object},
    session::Session,
};
use crate::host::Host;

/// Each method bounds its own answer.
const RESPONSE_BYTES: usize = usize::MAX;

pub type Message = Box<RawValue>;

pub enum Reply {
    None,
    Now(Message),
    Later(BoxFuture<'static, Option<Message>>),
}

pub struct Dispatcher {
    routes: Arc<Routes>,
    host: Arc<Host>,
    session: Arc<Session>,
    sink: MethodSink,
    connection: ConnectionId,
    subscriptions: BoundedSubscriptions,
}

/// Every member is taken raw, so that a request with a bad one can still be answered by its id.
#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Unsubscribe<'a> {
    #[serde(borrow)]
    subscription: &'a RawValue,
}

fn even_if_null<'de, D: Deserializer<'de>>(value: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(value).map(Some)
}

impl Dispatcher {
    pub fn new(
        routes: Arc<Routes>,
        host: Arc<Host>,
        session: Arc<Session>,
        sink: MethodSink,
    ) -> Self {
        let connection = ConnectionId(routes.next_number() as usize);
        let subscriptions = BoundedSubscriptions::new(limits::SUBSCRIPTIONS_PER_CONNECTION);
        Self { routes, host, session, sink, connection, subscriptions }
    }

    pub fn dispatch(&self, line: &[u8]) -> Reply {
        let reply = match str::from_utf8(line)
            .map(|line| line.trim_start_matches('\u{feff}').trim_ascii())
        {
            Ok("") => Ok(Reply::None),
            Ok(line) if line.starts_with('[') => self.batch(line),
            Ok(line) => self.single(line, false),
            Err(cause) => Err(parse_error(cause)),
        };
        reply.unwrap_or_else(|error| Reply::Now(error_line(error)))
    }

    fn batch(&self, line: &str) -> Result<Reply> {
        text::check_values(line.as_bytes())
            .map_err(|excess| Error::limit(format!("the batch is {excess}")))?;
        let requests: Vec<&RawValue> = serde_json::from_str(line).map_err(parse_error)?;
        if requests.is_empty() {
            return Err(invalid_request("a batch needs at least one request"));
        } else if requests.len() > limits::BATCH_REQUESTS {
            let limit = limits::BATCH_REQUESTS;
            return Err(Error::limit(format!("the batch is over the limit of {limit} requests")));
        }
        let answer = |request: &&RawValue| {
            let reply = self.single(request.get(), true);
            async move {
                match reply {
                    Ok(Reply::None) => None,
                    Ok(Reply::Now(line)) => Some(line),
                    Ok(Reply::Later(answer)) => answer.await,
                    Err(error) => Some(error_line(error)),
                }
            }
        };
        let answers = join_all(requests.iter().map(answer).collect::<Vec<_>>()).map(|answers| {
            let answers: Vec<_> =
                answers.iter().flatten().map(|line| restore_id(line.get())).collect();
            let array = (!answers.is_empty()).then(|| format!("[{}]", answers.join(",")))?;
            RawValue::from_string(array).ok()
        });
        Ok(Reply::Later(answers.boxed()))
    }

    /// An error here is one that cannot be tied to an id.
    fn single(&self, json: &str, in_batch: bool) -> Result<Reply> {
        let parsed = json.starts_with('{').then(|| serde_json::from_str::<Request<'_>>(json).ok());
        let Some(request) = parsed.flatten() else {
            serde_json::from_str::<&RawValue>(json).map_err(parse_error)?;
            return Err(invalid_request("a request is an object that has each member once"));
        };
        let id = request.id.map(carry_id).transpose()?;
        let refuse = |error| Reply::Now(failure(id.clone().unwrap_or(Id::Null), error));
        let method = match request.check() {
            Ok(method) => method,
            Err(error) => return Ok(refuse(error)),
        };
        let reply = self.call(&method, &request, id.clone().unwrap_or(Id::Null), in_batch);
        Ok(match reply.unwrap_or_else(refuse) {
            reply if id.is_some() => reply,
            Reply::Later(answer) => Reply::Later(answer.map(|_| None).boxed()),
            _ => Reply::None,
        })
    }

    fn call(
        &self,
        method: &str,
        request: &Request<'_>,
        id: Id<'static>,
        in_batch: bool,
    ) -> Result<Reply> {
        let callback = self.routes.methods.method(method).ok_or_else(|| {
            Error::new(ErrorCode::METHOD_NOT_FOUND, format!("there is no method {method:.100}"))
                .with_hint("rpc.discover lists the methods")
        })?;
        let ends_work = matches!(callback, MethodCallback::Unsubscription(_))
            || [daemon::Cancel::NAME, headless::CancelRun::NAME].contains(&method);
        if self.host.stop_reason().is_some() && !ends_work {
            return Err(stopping());
        }
        let params = Params::new(request.params.map(RawValue::get));
        let with_session = || {
            let mut extensions = Extensions::new();
            extensions.insert(self.session.clone());
            extensions
        };
        let now = |call: &dyn Fn() -> MethodResponse| {
            catch_unwind(AssertUnwindSafe(call))
                .map(|response| Reply::Now(response.into_json()))
                .map_err(|_| panicked())
        };
        let response = match callback {
            MethodCallback::Sync(call) => {
                return now(&|| {
                    call(id.clone(), params.clone(), RESPONSE_BYTES, Extensions::new())
                });
            }
            MethodCallback::Unsubscription(call) => {
                // jsonrpsee reads the subscription's id by position only.
                let named = params.parse::<Unsubscribe<'_>>().ok();
                let listed = named.map(|named| format!("[{}]", named.subscription));
                let params = Params::new(listed.as_deref().or(params.as_str()));
                let (connection, extensions) = (self.connection, Extensions::new);
                return now(&|| {
                    call(id.clone(), params.clone(), connection, RESPONSE_BYTES, extensions())
                });
            }
            MethodCallback::Async(call) => call(
                id.clone(),
                params.into_owned(),
                self.connection,
                RESPONSE_BYTES,
                with_session(),
            ),
            MethodCallback::Subscription(_) if in_batch || request.id.is_none() => {
                return Err(invalid_request("a subscription needs an id and a line of its own"));
            }
            MethodCallback::Subscription(call) => {
                let subscription_permit = self.subscriptions.acquire().ok_or_else(|| {
                    let limit = limits::SUBSCRIPTIONS_PER_CONNECTION;
                    Error::limit(format!("the connection is at its limit of {limit} subscriptions"))
                })?;
                let (conn_id, id_provider) = (self.connection, &*self.routes);
                let state = SubscriptionState { conn_id, id_provider, subscription_permit };
                let response = call(id.clone(), params, self.sink.clone(), state, with_session());
                // Accepting or rejecting has sent the answer, ahead of the first item.
                let unsent = |response: MethodResponse| {
                    (!response.is_subscription()).then(|| failure(id, panicked()))
                };
                return Ok(Reply::Later(response.map(unsent).boxed()));
            }
        };
        let (session, effect) = (self.session.clone(), self.routes.effect(method));
        let cancel_id = request.id.and_then(|id| serde_json::from_str(id.get()).ok());
        Ok(Reply::Later(Box::pin(async move {
            let outcome = tokio::select! {
                biased;
                response = AssertUnwindSafe(response).catch_unwind() => response.map_err(|_| panicked()),
                () = session.cancellation(cancel_id), if effect != Effect::Once => {
                    Err(Error::new(ErrorCode::CANCELLED, "the call was cancelled"))
                }
            };
            Some(outcome.map_or_else(|error| failure(id, error), MethodResponse::into_json))
        })))
    }
}

impl Request<'_> {
    /// The method's name, if this is a well-formed request.
    fn check(&self) -> Result<String> {
        if self.jsonrpc.map(RawValue::get) != Some("\"2.0\"") {
            return Err(invalid_request("jsonrpc must be \"2.0\""));
        } else if self.params.is_some_and(|params| !params.get().starts_with(['{', '['])) {
            return Err(invalid_request("params must be an object"));
        }
        let method = self.method.and_then(|method| serde_json::from_str(method.get()).ok());
        method.ok_or_else(|| invalid_request("method must be a string"))
    }
}

const CARRIED_ID: &str = r#"{"jsonrpc":"2.0","id":"\u0000"#;

/// jsonrpsee knows no negative or fractional ids. Those, and strings, cross it as a NUL and their
/// JSON in hex, and [`restore_id`] puts them back exactly as they were written.
fn carry_id(id: &RawValue) -> Result<Id<'static>> {
    match id.get() {
        "null" => Ok(Id::Null),
        json if json.starts_with(['{', '[', 't', 'f']) => {
            Err(invalid_request("id must be a string, a number or null"))
        }
        json => Ok(json
            .parse()
            .map_or_else(|_| Id::Str(format!("\0{}", hex::encode(json)).into()), Id::Number)),
    }
}

pub fn restore_id(response: &str) -> Cow<'_, str> {
    let restored = || {
        let (id, rest) = response.strip_prefix(CARRIED_ID)?.split_once('"')?;
        let id = String::from_utf8(hex::decode(id).ok()?).ok()?;
        Some(format!(r#"{{"jsonrpc":"2.0","id":{id}{rest}"#))
    };
    restored().map_or(response.into(), Cow::Owned)
}

/// The answer to something that has no usable id.
pub fn error_line(error: Error) -> Message {
    failure(Id::Null, error)
}

pub fn stopping() -> Error {
    Error::new(ErrorCode::DAEMON_STOPPING, "the daemon is stopping")
        .with_hint("connect again and repeat the request")
}

fn failure(id: Id<'_>, error: Error) -> Message {
    MethodResponse::error(id, error_object(error)).into_json()
}

fn panicked() -> Error {
    Error::internal("the handler panicked")
}

fn parse_error(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::PARSE_ERROR, format!("the line is not JSON: {cause}"))
}

fn invalid_request(message: &str) -> Error {
    Error::new(ErrorCode::INVALID_REQUEST, message)
}
