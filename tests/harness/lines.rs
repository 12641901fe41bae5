//! Reading lines from a socket or a child without ever hanging a test.

use std::{
    io::{BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
};

use interprocess::local_socket::{Stream, prelude::*};
use serde_json::{Value, json};

use crate::PATIENCE;

/// A connection that speaks JSON-RPC by hand, as `socat` would.
pub struct Wire(pub BufReader<Stream>);

impl Wire {
    pub fn connect(socket: &Path) -> Self {
        let stream = Stream::connect(kit_protocol::os::socket_name(socket).unwrap()).unwrap();
        // A named pipe has no timeouts.
        let _ = stream.set_recv_timeout(Some(PATIENCE));
        Self(BufReader::new(stream))
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, id: impl Into<Value>, method: &str, params: Value) {
        self.send_line(
            json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
                .to_string(),
        );
    }

    /// Empty at the end of the connection.
    #[track_caller]
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        match self.0.read_line(&mut line) {
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => panic!("no line came"),
            _ => line,
        }
    }

    #[track_caller]
    pub fn message(&mut self) -> Value {
        let line = self.line();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line:?}"))
    }

    /// The `result` of a call, which must succeed.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(1, method, params);
        let mut response = self.message();
        assert!(response.get("result").is_some(), "{response}");
        response["result"].take()
    }

    /// The next item of a subscription.
    #[track_caller]
    pub fn item(&mut self) -> Value {
        let mut message = self.message();
        assert!(message["params"].get("result").is_some(), "{message}");
        message["params"]["result"].take()
    }
}

/// A running child whose stdout is read line by line. Killed when dropped.
pub struct Following {
    pub child: Child,
    lines: Receiver<String>,
}

impl Following {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = read_in_background(child.stdout.take().unwrap());
        Self { child, lines }
    }

    /// Nothing once the child has closed its stdout.
    #[track_caller]
    pub fn line(&self) -> Option<String> {
        let line = self.lines.recv_timeout(PATIENCE);
        assert_ne!(line, Err(RecvTimeoutError::Timeout), "no line came");
        line.ok()
    }

    /// Skips lines up to the first that has `text` in it.
    #[track_caller]
    pub fn line_with(&self, text: &str) -> String {
        let mut skipped = Vec::new();
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            if line.contains(text) {
                return line;
            }
            skipped.push(line);
        }
        panic!("no line had {text:?}: {skipped:#?}");
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read_in_background(source: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(source).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    receiver
}
