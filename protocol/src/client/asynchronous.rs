//! The client for programs on tokio.

use std::sync::Arc;

use jsonrpsee::core::client::{self as rpc, ClientT, SubscriptionClientT};
use tokio::sync::Mutex;

use super::{
    ATTEMPTS,
    blocking::RENEWAL_PAUSE,
    connection_lost, may_send_again, message,
    transport::{Connection, Params},
};
use crate::{Context, Effect, Method, Result, Subscribe};

/// Connects on first use. Clones share one connection, on which calls run side by side.
#[derive(Clone)]
pub struct Client {
    ctx: Arc<Context>,
    shared: Arc<Mutex<Option<Arc<Connection>>>>,
}

impl Client {
    pub fn new(ctx: Context) -> Self {
        Self { ctx: Arc::new(ctx), shared: Arc::default() }
    }

    pub fn context(&self) -> &Context {
        &self.ctx
    }

    /// Dropping the future of a cancellable call, such as `tool.invoke`, kills what it started.
    pub async fn call<M: Method>(&self, request: &M) -> Result<M::Output> {
        let mut attempt = 1;
        loop {
            let params = Params(message::params(request, &self.ctx)?);
            let connection = match M::EFFECT {
                // Closing the connection is what cancels, so the call has one to itself.
                Effect::Cancellable => Arc::new(Connection::open(&self.ctx).await?),
                _ => self.shared_connection().await?,
            };
            let error = match connection.rpc.request(M::NAME, params).await {
                Ok(output) => return Ok(output),
                Err(error) => connection.explain(error),
            };
            if attempt == ATTEMPTS || !may_send_again(M::EFFECT, &error) {
                return Err(error);
            }
            self.shared.lock().await.take_if(|shared| Arc::ptr_eq(shared, &connection));
            attempt += 1;
        }
    }

    /// Opens a subscription on a connection of its own. Dropping it unsubscribes.
    pub async fn subscribe<S: Subscribe>(&self, request: S) -> Result<Subscription<S>> {
        let feed = Some(Feed::open(&self.ctx, &request).await?);
        Ok(Subscription { ctx: self.ctx.clone(), request, feed, ended: false })
    }

    async fn shared_connection(&self) -> Result<Arc<Connection>> {
        let mut shared = self.shared.lock().await;
        match &*shared {
            Some(connection) if connection.rpc.is_connected() => Ok(connection.clone()),
            _ => Ok(shared.insert(Arc::new(Connection::open(&self.ctx).await?)).clone()),
        }
    }
}

struct Feed<S: Subscribe> {
    items: rpc::Subscription<S::Item>,
    _connection: Connection,
}

impl<S: Subscribe> Feed<S> {
    async fn open(ctx: &Context, request: &S) -> Result<Self> {
        let mut attempt = 1;
        loop {
            let params = Params(message::params(request, ctx)?);
            let connection = Connection::open(ctx).await?;
            let error = match connection.rpc.subscribe(S::NAME, params, S::UNSUBSCRIBE).await {
                Ok(items) => return Ok(Self { items, _connection: connection }),
                Err(error) => connection.explain(error),
            };
            if attempt == ATTEMPTS || !may_send_again(S::EFFECT, &error) {
                return Err(error);
            }
            attempt += 1;
        }
    }
}

/// A subscription's items. One that is safe to repeat is renewed when the daemon restarts or the
/// subscriber falls behind.
pub struct Subscription<S: Subscribe> {
    ctx: Arc<Context>,
    request: S,
    feed: Option<Feed<S>>,
    ended: bool,
}

impl<S: Subscribe> Subscription<S> {
    /// The next item, or nothing after the last. Safe to use in `select!`, and to call again after
    /// an error.
    pub async fn next(&mut self) -> Result<Option<S::Item>> {
        while !self.ended {
            let Some(feed) = &mut self.feed else {
                tokio::time::sleep(RENEWAL_PAUSE).await;
                self.feed = Some(Feed::open(&self.ctx, &self.request).await?);
                continue;
            };
            if let Some(item) = feed.items.next().await {
                let item = item.map_err(message::unreadable)?;
                self.request.advance(&item);
                self.ended = S::is_last(&item);
                return Ok(Some(item));
            }
            self.feed = None;
            if S::EFFECT != Effect::Repeatable {
                self.ended = true;
                return Err(connection_lost());
            }
        }
        Ok(None)
    }
}
