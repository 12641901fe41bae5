//! One blocking connection, and the choice between the shared daemon and `kitd --stdio`.

use std::{
    io::{self, BufRead, BufReader, ErrorKind, Read, Write},
    path::Path,
    process::Child,
    time::Duration,
};

use interprocess::local_socket::{Stream, prelude::*};
use serde::de::DeserializeOwned;

use super::{
    ATTEMPTS, connection_lost, launch, may_send_again,
    message::{self, Incoming},
    not_started,
};
use crate::{
    Context, Effect, Error, ErrorCode, PROTOCOL_VERSION, Request, Result,
    daemon::{GOODBYE, Greeting, Hello},
    os,
    paths::DaemonPaths,
};

const GREETING_TIMEOUT: Duration = Duration::from_secs(10);

pub enum Channel {
    Socket(Stream),
    Stdio(StdioDaemon),
}

/// Waited for when dropped, so that it finishes what it accepted before its client exits.
pub struct StdioDaemon(pub Child);

impl Drop for StdioDaemon {
    fn drop(&mut self) {
        drop((self.0.stdin.take(), self.0.stdout.take()));
        let _ = self.0.wait();
    }
}

impl Read for Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Socket(stream) => stream.read(buffer),
            Self::Stdio(daemon) => daemon.0.stdout.as_mut().map_or(Ok(0), |out| out.read(buffer)),
        }
    }
}

pub struct Link {
    channel: BufReader<Channel>,
    line: String,
}

impl Link {
    /// The shared daemon if it can be had, or else a `kitd --stdio` of this client's own.
    pub fn establish(ctx: &Context) -> Result<Self> {
        let paths = DaemonPaths::of(ctx)?;
        if !ctx.flag("KIT_NO_DAEMON") {
            match Self::shared(ctx, &paths) {
                Err(error) if error.code != ErrorCode::TIMEOUT => {}
                connected_or_hung => return connected_or_hung,
            }
        }
        let child = launch::start_stdio(&launch::find_kitd(ctx)?, ctx, &paths)?;
        let mut link = Self::new(Channel::Stdio(StdioDaemon(child)));
        link.greet(&Hello::default()).map(|()| link)
    }

    /// The shared daemon, started or replaced by a newer one if need be.
    pub fn shared(ctx: &Context, paths: &DaemonPaths) -> Result<Self> {
        // A daemon born inside a headless run would die with it, or carry its sandbox.
        let kitd = if ctx.flag("KIT_HEADLESS") {
            Err(unavailable("the daemon is never started from inside a headless run".into()))
        } else {
            launch::find_kitd(ctx)
        };
        // A socket that is chosen by hand may be another registry's.
        let registry = (paths.socket_is_custom && ctx.non_empty("KIT_REGISTRY_DIR").is_some())
            .then(|| paths.registry_dir.clone());
        for attempt in 1..=ATTEMPTS {
            // An older copy's client may win the race to start one. In the end any daemon will do.
            let own = kitd.clone().ok().filter(|_| attempt < ATTEMPTS);
            let hello = Hello { kitd: own, registry: registry.clone() };
            if let Some(mut link) = Self::connect(&paths.socket)? {
                match link.greet(&hello) {
                    Err(error) if may_send_again(Effect::Repeatable, &error) => {}
                    greeted => return greeted.map(|()| link),
                }
            }
            launch::start_shared(kitd.as_ref().map_err(Error::clone)?, ctx, paths)?;
        }
        Err(unavailable("the daemon keeps stopping as soon as it has started".into()))
    }

    /// A connection to this user's own daemon, or nothing if none is listening.
    pub fn connect(socket: &Path) -> Result<Option<Self>> {
        let refused = |cause: &dyn std::fmt::Display| {
            unavailable(format!("cannot connect to {}: {cause}", socket.display()))
        };
        match os::connect(socket) {
            Ok(stream) if stream.peer_creds().is_ok_and(|peer| os::is_same_user(&peer)) => {
                Ok(Some(Self::new(Channel::Socket(stream))))
            }
            Ok(_) => Err(refused(&"another user is listening there")),
            Err(cause) => match cause.kind() {
                ErrorKind::NotFound | ErrorKind::ConnectionRefused => Ok(None),
                _ => Err(refused(&cause)),
            },
        }
    }

    fn new(channel: Channel) -> Self {
        Self { channel: BufReader::new(channel), line: String::new() }
    }

    pub fn into_channel(self) -> Channel {
        self.channel.into_inner()
    }

    fn greet(&mut self, hello: &Hello) -> Result<()> {
        let Greeting { protocol, version } = self.call_promptly(hello)?;
        if protocol == PROTOCOL_VERSION {
            return Ok(());
        }
        let message = format!(
            "kitd {version} speaks protocol {protocol}, and this client speaks {PROTOCOL_VERSION}"
        );
        Err(Error::new(ErrorCode::PROTOCOL_MISMATCH, message).with_hint("upgrade the older one"))
    }

    /// A call that a live daemon answers at once, so that silence means it is hung.
    pub fn call_promptly<R: Request, T: DeserializeOwned>(&mut self, request: &R) -> Result<T> {
        self.set_timeout(Some(GREETING_TIMEOUT));
        let answer = self.call(R::NAME, &message::params(request, &Context::default())?);
        self.set_timeout(None);
        answer
    }

    /// Pipes have no timeouts, so on them this does nothing.
    fn set_timeout(&self, timeout: Option<Duration>) {
        if let Channel::Socket(stream) = self.channel.get_ref() {
            let _ = stream.set_recv_timeout(timeout);
        }
    }

    pub fn call<T: DeserializeOwned>(&mut self, method: &str, params: &str) -> Result<T> {
        let method = serde_json::Value::from(method);
        let mut line = format!(r#"{{"jsonrpc":"2.0","id":0,"method":{method},"params":{params}}}"#);
        line.push('\n');
        let sent = match self.channel.get_mut() {
            Channel::Socket(stream) => stream.write_all(line.as_bytes()).is_ok(),
            Channel::Stdio(StdioDaemon(child)) => {
                child.stdin.as_mut().is_some_and(|stdin| stdin.write_all(line.as_bytes()).is_ok())
            }
        };
        match self.receive() {
            Ok(Incoming { error: Some(failure), .. }) => Err(failure.data),
            Ok(answer) => answer.result.map_or_else(|| message::decode("null"), Ok),
            Err(_) if !sent => Err(not_started()),
            Err(error) => Err(error),
        }
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<Incoming<T>> {
        message::decode(self.next_line()?)
    }

    fn next_line(&mut self) -> Result<&str> {
        loop {
            self.line.clear();
            match self.channel.read_line(&mut self.line) {
                Ok(_) if self.line == "\n" => {}
                Ok(_) if self.line.trim_end() == GOODBYE => return Err(not_started()),
                Ok(_) if self.line.ends_with('\n') => return Ok(&self.line),
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                    let hint = "it may be suspended; set KIT_NO_DAEMON=1 to work without it";
                    let message = "the daemon is running but does not answer";
                    return Err(Error::new(ErrorCode::TIMEOUT, message).with_hint(hint));
                }
                _ => return Err(connection_lost()),
            }
        }
    }
}

fn unavailable(message: String) -> Error {
    Error::new(ErrorCode::DAEMON_UNAVAILABLE, message)
}
