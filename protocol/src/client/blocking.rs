//! A client without a runtime, for programs that must start fast.

use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value, value::RawValue};

use super::{ATTEMPTS, link::Link, may_send_again, message};
use crate::{
    Context, Effect, ErrorCode, Method, Result, Subscribe,
    daemon::{DaemonInfo, DaemonStatus, Stop},
    paths::DaemonPaths,
};

/// The pause before a lost subscription is renewed, which lets a restart finish first.
pub(super) const RENEWAL_PAUSE: Duration = Duration::from_millis(100);

/// Connects on first use and makes one call at a time.
pub struct Client {
    ctx: Context,
    link: Option<Link>,
}

impl Client {
    pub fn new(ctx: Context) -> Self {
        Self { ctx, link: None }
    }

    pub fn context(&self) -> &Context {
        &self.ctx
    }

    pub fn call<M: Method>(&mut self, request: &M) -> Result<M::Output> {
        self.call_as(request)
    }

    /// Like [`call`](Self::call), with the answer read as another type, such as its raw JSON.
    pub fn call_as<M: Method, T: DeserializeOwned>(&mut self, request: &M) -> Result<T> {
        let params = message::params(request, &self.ctx)?;
        self.send(M::NAME, &params, M::EFFECT)
    }

    /// Calls a method by name, with this client's context unless `params` has a `ctx`.
    pub fn call_untyped(
        &mut self,
        method: &str,
        params: Map<String, Value>,
    ) -> Result<Box<RawValue>> {
        let has_context = params.contains_key("ctx");
        let json = Value::Object(params).to_string();
        let json = if has_context { json } else { message::with_context(json, &self.ctx)? };
        self.send(method, &json, Effect::Once)
    }

    /// Opens a subscription on a connection of its own. Dropping it unsubscribes.
    pub fn subscribe<S: Subscribe>(&self, request: S) -> Result<Subscription<S>> {
        let client = Self::new(self.ctx.clone());
        let mut subscription = Subscription { client, request, ended: false };
        subscription.open().map(|()| subscription)
    }

    /// The shared daemon's status, or nothing if it is not running. Starts nothing.
    pub fn daemon_status(&self) -> Result<Option<DaemonInfo>> {
        let link = Link::connect(&DaemonPaths::of(&self.ctx)?.socket)?;
        unless_leaving(link.map(|mut link| link.call_promptly(&DaemonStatus {})))
    }

    /// Starts the shared daemon if it is not running, with no fallback to `kitd --stdio`.
    pub fn start_daemon(&self) -> Result<DaemonInfo> {
        Link::shared(&self.ctx, &DaemonPaths::of(&self.ctx)?)?.call_promptly(&DaemonStatus {})
    }

    /// Stops the shared daemon and waits for it to exit. Gives nothing if it was not running.
    pub fn stop_daemon(&self) -> Result<Option<DaemonInfo>> {
        let link = Link::connect(&DaemonPaths::of(&self.ctx)?.socket)?;
        unless_leaving(link.map(|mut link| {
            let stopped = link.call_promptly(&Stop {})?;
            // The goodbye comes while work is still being finished, and the end with the exit.
            while link
                .receive::<IgnoredAny>()
                .err()
                .is_none_or(|error| error.code == ErrorCode::DAEMON_STOPPING)
            {}
            Ok(stopped)
        }))
    }

    fn link(&mut self) -> Result<&mut Link> {
        match &mut self.link {
            Some(link) => Ok(link),
            absent => Ok(absent.insert(Link::establish(&self.ctx)?)),
        }
    }

    fn send<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: &str,
        effect: Effect,
    ) -> Result<T> {
        let mut attempt = 1;
        loop {
            match self.link()?.call(method, params) {
                Err(error) if may_send_again(Effect::Repeatable, &error) => {
                    self.link = None;
                    if attempt == ATTEMPTS || !may_send_again(effect, &error) {
                        return Err(error);
                    }
                }
                answer => return answer,
            }
            attempt += 1;
        }
    }
}

fn unless_leaving(answer: Option<Result<DaemonInfo>>) -> Result<Option<DaemonInfo>> {
    match answer {
        Some(Err(error)) if may_send_again(Effect::Repeatable, &error) => Ok(None),
        answer => answer.transpose(),
    }
}

/// A subscription's items. It ends after its last item or an error.
pub struct Subscription<S> {
    client: Client,
    request: S,
    ended: bool,
}

impl<S: Subscribe> Subscription<S> {
    fn open(&mut self) -> Result<()> {
        let params = message::params(&self.request, &self.client.ctx)?;
        self.client.send::<Value>(S::NAME, &params, S::EFFECT).map(drop)
    }

    fn receive(&mut self) -> Result<S::Item> {
        loop {
            match self.client.link()?.receive().map(|line| line.params?.result) {
                Ok(Some(item)) => return Ok(item),
                Err(error) if error.code == ErrorCode::PROTOCOL_MISMATCH => return Err(error),
                _ if S::EFFECT != Effect::Repeatable => return Err(super::connection_lost()),
                _ => {}
            }
            self.client.link = None;
            std::thread::sleep(RENEWAL_PAUSE);
            self.open()?;
        }
    }
}

impl<S: Subscribe> Iterator for Subscription<S> {
    type Item = Result<S::Item>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = (!self.ended).then(|| self.receive())?;
        self.ended = item.as_ref().map_or(true, S::is_last);
        Some(item.inspect(|item| self.request.advance(item)))
    }
}
