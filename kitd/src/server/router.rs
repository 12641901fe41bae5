//! Typed handlers, registered with jsonrpsee and in the OpenRPC document at once.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use futures_util::{FutureExt, future::BoxFuture};
use jsonrpsee::{
    Extensions, Methods, PendingSubscriptionSink, RpcModule,
    core::{SubscriptionResult, traits::IdProvider},
    types::{ErrorObjectOwned, Params, SubscriptionId},
};
use kit_protocol::{
    Context, Effect, Error, ErrorCode, Method, Result, Subscribe,
    catalog::Catalog,
    daemon::{Discover, Finding},
};
use serde::Serialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::{params::Reader, session::Session};
use crate::{host::Host, os::off_thread};

/// Who is asking.
pub struct Caller {
    ctx: Option<Context>,
    pub(super) session: Arc<Session>,
}

impl Caller {
    /// The caller's world, or the error that says that this call needs it.
    pub fn ctx(&self) -> Result<&Context> {
        self.ctx.as_ref().ok_or_else(|| {
            Error::new(ErrorCode::CONTEXT_REQUIRED, "this call needs the caller's context")
                .with_hint(
                    r#"add "ctx": {"env": {...}, "cwd": "..."} to params, or use `kitctl call`"#,
                )
        })
    }
}

/// One area's part of `kitctl doctor`. It may block.
pub type Check = Arc<dyn Fn(&Context) -> Result<Vec<Finding>> + Send + Sync>;

type Json = Box<RawValue>;
type Task =
    dyn Fn(&Params<'_>, &Extensions) -> Result<BoxFuture<'static, Result<Json>>> + Send + Sync;

pub struct Router {
    host: Arc<Host>,
    module: RpcModule<()>,
    effects: HashMap<&'static str, Effect>,
    entries: Vec<fn(&mut Catalog)>,
    pub checks: Vec<Check>,
}

impl Router {
    pub fn new(host: &Arc<Host>) -> Self {
        let (effects, entries, checks) = Default::default();
        Self { host: host.clone(), module: RpcModule::new(()), effects, entries, checks }
    }

    /// A method answered on the server's own thread, so it must take only microseconds.
    pub fn quick<S: Send + Sync + 'static, M: Method>(
        &mut self,
        state: &Arc<S>,
        handler: fn(&S, M) -> Result<M::Output>,
    ) {
        let (state, reader) = (state.clone(), Reader::default());
        self.entries.push(Catalog::add_method::<M>);
        let answer = move |params: Params<'_>, _: &(), _: &Extensions| {
            reader
                .read(&params)
                .and_then(|(request, _)| to_json(&handler(&state, request)?))
                .map_err(error_object)
        };
        self.module.register_method(M::NAME, answer).expect("each method is registered once");
    }

    /// A method that waits without blocking. Unless its effect is `Once`, its future is dropped
    /// when the client leaves or cancels.
    pub fn task<S: Send + Sync + 'static, M: Method, F>(
        &mut self,
        state: &Arc<S>,
        handler: impl Fn(Arc<S>, M, Caller) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<M::Output>> + Send + 'static,
    {
        let (state, reader) = (state.clone(), Reader::default());
        self.add_task::<M>(Arc::new(move |params, extensions| {
            let (request, ctx) = reader.read(params)?;
            let output =
                handler(state.clone(), request, Caller { ctx, session: session(extensions) });
            Ok(output.map(|output| to_json(&output?)).boxed())
        }));
    }

    /// A method that gets a thread of its own, and always runs to its end.
    pub fn blocking<S: Send + Sync + 'static, M: Method>(
        &mut self,
        state: &Arc<S>,
        handler: fn(&S, M, &Caller) -> Result<M::Output>,
    ) {
        self.blocking_unless(state, |_| false, handler);
    }

    /// [`blocking`](Self::blocking), but on the server's own thread while `is_brief` holds.
    pub fn blocking_unless<S: Send + Sync + 'static, M: Method>(
        &mut self,
        state: &Arc<S>,
        is_brief: fn(&S) -> bool,
        handler: fn(&S, M, &Caller) -> Result<M::Output>,
    ) {
        let (state, host, reader) = (state.clone(), self.host.clone(), Reader::default());
        self.add_task::<M>(Arc::new(move |params, extensions| {
            let (request, ctx) = reader.read(params)?;
            let caller = Caller { ctx, session: session(extensions) };
            let (is_brief, state, busy) = (is_brief(&state), state.clone(), host.busy());
            let answer = move || {
                let _busy = busy;
                to_json(&handler(&state, request, &caller)?)
            };
            Ok(if is_brief {
                std::future::ready(answer()).boxed()
            } else {
                off_thread(answer).boxed()
            })
        }));
    }

    /// A subscription. The handler gives the receiving end of its items, which is dropped when the
    /// subscriber leaves. Dropping the sender ends the subscription.
    pub fn subscription<S: Send + Sync + 'static, R: Subscribe, F>(
        &mut self,
        state: &Arc<S>,
        handler: impl Fn(Arc<S>, R, Caller) -> F + Copy + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<mpsc::Receiver<R::Item>>> + Send + 'static,
    {
        let (state, reader) = (state.clone(), Arc::new(Reader::default()));
        self.entries.push(Catalog::add_subscription::<R>);
        let subscribe = move |params: Params<'static>, pending, _, extensions: Extensions| {
            let (state, reader, session) = (state.clone(), reader.clone(), session(&extensions));
            let caller_session = session.clone();
            let items = async move {
                let (request, ctx) = reader.read(&params)?;
                handler(state, request, Caller { ctx, session: caller_session }).await
            };
            session.in_flight.clone().track_future(async move {
                // Getting ready can take long: a resumed run first asks its agent about the session.
                let items = session.abandoned.run_until_cancelled(items).await;
                let cancelled = || Err(Error::new(ErrorCode::CANCELLED, "the call was cancelled"));
                match items.unwrap_or_else(cancelled) {
                    Ok(items) => forward::<R>(items, pending, &session).await,
                    Err(error) => {
                        PendingSubscriptionSink::reject(pending, error_object(error)).await;
                        Ok(())
                    }
                }
            })
        };
        let registered =
            self.module.register_subscription(R::NAME, R::NOTIFICATION, R::UNSUBSCRIBE, subscribe);
        registered.expect("each subscription is registered once");
    }

    /// Adds to what `kitctl doctor` looks at.
    pub fn check<S: Send + Sync + 'static>(
        &mut self,
        state: &Arc<S>,
        check: fn(&S, &Context) -> Result<Vec<Finding>>,
    ) {
        let state = state.clone();
        self.checks.push(Arc::new(move |ctx| check(&state, ctx)));
    }

    pub fn finish(mut self) -> Routes {
        let mut entries = std::mem::take(&mut self.entries);
        entries.push(Catalog::add_method::<Discover>);
        self.blocking(&Arc::new(entries), |entries, _: Discover, _| {
            let mut catalog = Catalog::default();
            entries.iter().for_each(|add| add(&mut catalog));
            Ok(catalog.into_document())
        });
        Routes { methods: self.module.into(), effects: self.effects, numbers: AtomicU64::new(1) }
    }

    fn add_task<M: Method>(&mut self, task: Arc<Task>) {
        self.entries.push(Catalog::add_method::<M>);
        self.effects.insert(M::NAME, M::EFFECT);
        register_task(&mut self.module, M::NAME, task);
    }
}

/// Not generic, so that jsonrpsee's part is compiled once rather than for each method.
fn register_task(module: &mut RpcModule<()>, name: &'static str, task: Arc<Task>) {
    let answer = move |params: Params<'static>, _, extensions: Extensions| {
        let task = task.clone();
        async move { task(&params, &extensions)?.await }.map(|answer| answer.map_err(error_object))
    };
    module.register_async_method(name, answer).expect("each method is registered once");
}

async fn forward<R: Subscribe>(
    mut items: mpsc::Receiver<R::Item>,
    pending: PendingSubscriptionSink,
    session: &Session,
) -> SubscriptionResult {
    let Ok(sink) = pending.accept().await else { return Ok(()) };
    loop {
        let item = tokio::select! {
            biased;
            () = sink.closed() => return Ok(()),
            item = items.recv() => item.ok_or("the subscription has ended")?,
            () = session.abandoned.cancelled() => return Ok(()),
            () = session.winding_up.cancelled(), if R::EFFECT == Effect::Repeatable => {
                return Err("the daemon is stopping".into());
            }
        };
        if sink.send(to_json(&item)?).await.is_err() || R::is_last(&item) {
            return Ok(());
        }
    }
}

/// Every method, ready to be dispatched to.
#[derive(Debug)]
pub struct Routes {
    pub methods: Methods,
    effects: HashMap<&'static str, Effect>,
    numbers: AtomicU64,
}

impl Routes {
    pub fn effect(&self, method: &str) -> Effect {
        self.effects.get(method).copied().unwrap_or(Effect::Once)
    }

    /// A number for a connection or a subscription, never given twice.
    pub fn next_number(&self) -> u64 {
        self.numbers.fetch_add(1, Ordering::Relaxed)
    }
}

impl IdProvider for Routes {
    fn next_id(&self) -> SubscriptionId<'static> {
        self.next_number().into()
    }
}

pub fn error_object(error: Error) -> ErrorObjectOwned {
    ErrorObjectOwned::owned(error.code.json_rpc_number(), error.message.clone(), Some(error))
}

fn to_json(output: &impl Serialize) -> Result<Json> {
    serde_json::value::to_raw_value(output).map_err(Error::internal)
}

fn session(extensions: &Extensions) -> Arc<Session> {
    extensions.get::<Arc<Session>>().expect("the dispatcher adds the session").clone()
}
