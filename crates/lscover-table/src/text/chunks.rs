//! Cutting a stream of text into chunks of whole records, to be parsed side by side.

use std::io::{self, Read};

use crate::error::Problem;
use crate::input::{Input, Stream};
use crate::limits::MAX_ROW_BYTES;
use crate::text::cursor::whole_records;
use crate::text::record::Dialect;

const CHUNK_BYTES: usize = 1 << 20;
/// The last chunk has at least so much, so that it holds the table's whole foot.
pub(crate) const FOOT_BYTES: usize = 1 << 14;

pub(crate) struct Chunker<'a> {
    input: &'a Input,
    /// `None` once it has ended or failed.
    pub stream: Option<Stream>,
    dialect: Dialect,
    /// Text that is read and not handed out, and the line on which it starts.
    pending: Vec<u8>,
    line: usize,
    pub handed_out: u64,
}

impl<'a> Chunker<'a> {
    pub fn new(input: &'a Input, stream: Stream, dialect: Dialect, line: usize) -> Self {
        Self { input, stream: Some(stream), dialect, pending: Vec::new(), line, handed_out: 0 }
    }

    /// Replaces `chunk` by the next whole records, and returns their first line and whether they
    /// are the last. The last chunk holds the rest, even if a quote is open.
    pub fn next(&mut self, chunk: &mut Vec<u8>) -> Result<Option<(usize, bool)>, Problem> {
        let Some(mut stream) = self.stream.take() else { return Ok(None) };
        chunk.clear();
        chunk.append(&mut self.pending);
        let is_last = loop {
            let wanted = CHUNK_BYTES.max(chunk.len());
            if read_more(&mut stream, chunk, wanted).map_err(|error| self.input.problem(error))? {
                break true;
            }
            match whole_records(&chunk[..chunk.len() - FOOT_BYTES], self.dialect.delimiter) {
                0 if chunk.len() > MAX_ROW_BYTES + FOOT_BYTES => {
                    return Err(Problem::LongRow.at("line", self.line));
                }
                0 => {}
                end => {
                    self.pending.extend(chunk.drain(end..));
                    self.stream = Some(stream);
                    break false;
                }
            }
        };
        let first_line = self.line;
        self.line += self.dialect.lines(chunk);
        self.handed_out += chunk.len() as u64;
        Ok(Some((first_line, is_last)))
    }
}

/// Appends `wanted` bytes. If the stream ends first, closes its last line and returns `true`.
pub(crate) fn read_more(
    stream: &mut Stream,
    text: &mut Vec<u8>,
    wanted: usize,
) -> io::Result<bool> {
    text.reserve(wanted + 1);
    let has_ended = stream.take(wanted as u64).read_to_end(text)? < wanted;
    if has_ended {
        text.push(b'\n');
    }
    Ok(has_ended)
}
