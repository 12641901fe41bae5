//! jsonrpsee's client over a connection that [`Link`] has established.

use std::{
    io,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use jsonrpsee::core::{
    ClientError,
    client::{Client, ClientBuilder, ReceivedMessage, TransportReceiverT, TransportSenderT},
    traits::ToRpcParams,
};
use serde_json::value::RawValue;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, Lines},
    process::ChildStdin,
};

use super::{
    connection_lost,
    link::{Channel, Link},
    message, not_started,
};
use crate::{Context, Error, Result, daemon::GOODBYE, os};

/// The daemon bounds each call by that call's own timeout, which can be hours.
const LONGEST_CALL: Duration = Duration::from_secs(7 * 24 * 3600);
/// A subscriber that falls further behind than this loses its subscription.
const ITEMS_WAITING: usize = 16_384;

type Reader = Pin<Box<dyn AsyncRead + Send>>;
type Writer = Pin<Box<dyn AsyncWrite + Send>>;

pub struct Connection {
    pub rpc: Client,
    said_goodbye: Arc<AtomicBool>,
}

impl Connection {
    pub async fn open(ctx: &Context) -> Result<Self> {
        let ctx = ctx.clone();
        let link = tokio::task::spawn_blocking(move || Link::establish(&ctx)).await;
        let channel = link.map_err(Error::internal)??.into_channel();
        let (reader, writer) = into_async(channel).map_err(Error::internal)?;
        let said_goodbye = Arc::<AtomicBool>::default();
        let lines = BufReader::new(reader).lines();
        let rpc = ClientBuilder::new()
            .request_timeout(LONGEST_CALL)
            .max_buffer_capacity_per_subscription(ITEMS_WAITING)
            .build_with_tokio(
                Sender(writer),
                Receiver { lines, said_goodbye: said_goodbye.clone() },
            );
        Ok(Self { rpc, said_goodbye })
    }

    pub fn explain(&self, error: ClientError) -> Error {
        match error {
            ClientError::Call(failure) => {
                let data = failure.data().map_or("null", RawValue::get);
                message::decode(data).unwrap_or_else(|unreadable| unreadable)
            }
            ClientError::ParseError(cause) => message::unreadable(cause),
            _ if self.said_goodbye.load(Ordering::Acquire) => not_started(),
            _ => connection_lost(),
        }
    }
}

fn into_async(channel: Channel) -> io::Result<(Reader, Writer)> {
    match channel {
        Channel::Socket(stream) => {
            let (reader, writer) = tokio::io::split(os::into_async(stream)?);
            Ok((Box::pin(reader), Box::pin(writer)))
        }
        Channel::Stdio(mut daemon) => {
            let pipes = daemon.0.stdout.take().zip(daemon.0.stdin.take());
            let (stdout, stdin) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
            // Dropping waits for the child, which exits when the pipes close.
            std::thread::Builder::new().spawn(move || drop(daemon))?;
            Ok((Box::pin(os::stdout_into_async(stdout)?), Box::pin(ChildStdin::from_std(stdin)?)))
        }
    }
}

pub struct Params(pub String);

impl ToRpcParams for Params {
    fn to_rpc_params(self) -> serde_json::Result<Option<Box<RawValue>>> {
        RawValue::from_string(self.0).map(Some)
    }
}

struct Sender(Writer);

impl TransportSenderT for Sender {
    type Error = io::Error;

    /// A failed write is left for the receiver to explain: a goodbye may be waiting there.
    async fn send(&mut self, mut line: String) -> io::Result<()> {
        line.push('\n');
        let _ = self.0.write_all(line.as_bytes()).await;
        Ok(())
    }
}

struct Receiver {
    lines: Lines<BufReader<Reader>>,
    said_goodbye: Arc<AtomicBool>,
}

impl TransportReceiverT for Receiver {
    type Error = io::Error;

    async fn receive(&mut self) -> io::Result<ReceivedMessage> {
        while let Some(line) = self.lines.next_line().await? {
            if line == GOODBYE {
                self.said_goodbye.store(true, Ordering::Release);
                break;
            } else if !line.is_empty() {
                return Ok(ReceivedMessage::Text(line));
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}
