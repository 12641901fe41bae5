//! One message a line, in both directions.

use std::{io, time::Duration};

use serde_json::value::RawValue;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::mpsc,
};

use super::dispatch::restore_id;

/// A client that takes no byte for this long has stopped reading, and loses its connection.
const STALL: Duration = Duration::from_secs(60);
/// A buffer that one large message has grown past this is given back.
const KEPT_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    Line(Vec<u8>),
    /// Said as soon as the limit is passed. The rest of that line is dropped.
    TooLong,
    End,
}

pub struct Frames<R> {
    input: BufReader<R>,
    limit: usize,
    line: Vec<u8>,
    dropping: bool,
}

impl<R: AsyncRead + Unpin> Frames<R> {
    pub fn new(input: R, limit: usize) -> Self {
        Self { input: BufReader::new(input), limit, line: Vec::new(), dropping: false }
    }

    /// Safe to use in `select!`. A last line needs no line break.
    pub async fn next(&mut self) -> Frame {
        loop {
            let buffer = self.input.fill_buf().await.unwrap_or_default();
            if buffer.is_empty() {
                let line = std::mem::take(&mut self.line);
                return if line.is_empty() { Frame::End } else { Frame::Line(line) };
            }
            let end = memchr::memchr(b'\n', buffer);
            let length = end.unwrap_or(buffer.len());
            let was_dropping = self.dropping;
            let too_long = !was_dropping && self.line.len() + length > self.limit;
            if !was_dropping && !too_long {
                self.line.extend_from_slice(&buffer[..length]);
            }
            self.input.consume(length + usize::from(end.is_some()));
            self.dropping = (was_dropping || too_long) && end.is_none();
            if too_long {
                self.line = Vec::new();
                return Frame::TooLong;
            } else if end.is_some() && !was_dropping {
                return Frame::Line(std::mem::take(&mut self.line));
            }
        }
    }
}

/// Writes messages until every sender is gone, as many at a time as are waiting.
pub async fn write_all(
    mut messages: mpsc::Receiver<Box<RawValue>>,
    output: &mut (dyn AsyncWrite + Send + Unpin),
) -> io::Result<()> {
    let (mut waiting, mut bytes) = (Vec::new(), Vec::new());
    while messages.recv_many(&mut waiting, 64).await > 0 {
        for message in waiting.drain(..) {
            let start = bytes.len();
            bytes.extend_from_slice(restore_id(message.get()).as_bytes());
            // JSON passed through whole may be indented. A raw line break is only ever whitespace.
            let mut rest = &mut bytes[start..];
            while let Some(at) = memchr::memchr2(b'\n', b'\r', rest) {
                rest[at] = b' ';
                rest = &mut rest[at..];
            }
            bytes.push(b'\n');
        }
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            match tokio::time::timeout(STALL, output.write(rest)).await?? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => rest = &rest[written..],
            }
        }
        tokio::time::timeout(STALL, output.flush()).await??;
        bytes.clear();
        bytes.shrink_to(KEPT_BYTES);
    }
    Ok(())
}
