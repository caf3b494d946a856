//! Cutting a stream of text into chunks of whole records, to be parsed side by side.

use std::io::Read;

use regex::bytes::Regex;

use super::dialect::{ALIGNED, Splitter, tabs_to_spaces};
use crate::{MAX_ROW_BYTES, Problem};

const CHUNK_BYTES: usize = 1 << 20;

pub(crate) struct Chunker {
    input: Box<dyn Read + Send>,
    /// Text that is read and not handed out.
    pending: Vec<u8>,
    at_end: bool,
    delimiter: u8,
    /// Matches spaces between a separator and a quote, which would hide the quote's meaning.
    padded_quote: Option<Regex>,
}

impl Chunker {
    /// `head` is the text already read from `input`.
    pub fn new(head: Vec<u8>, input: Box<dyn Read + Send>, at_end: bool, delimiter: u8) -> Self {
        let is_padded =
            delimiter != ALIGNED && memchr::memmem::find(&head, &[delimiter, b' ', b'"']).is_some();
        let pattern = format!(r#"(?-u)(\x{delimiter:02x}) +""#);
        let padded_quote = is_padded.then(|| Regex::new(&pattern).ok()).flatten();
        let mut chunker = Self { input, pending: Vec::new(), at_end, delimiter, padded_quote };
        chunker.pending = chunker.cleaned(head);
        chunker
    }

    fn cleaned(&self, mut text: Vec<u8>) -> Vec<u8> {
        if self.delimiter == ALIGNED {
            tabs_to_spaces(&mut text);
        }
        match &self.padded_quote {
            Some(pattern) => pattern.replace_all(&text, &b"${1}\""[..]).into_owned(),
            None => text,
        }
    }

    pub fn head(&self) -> &[u8] {
        &self.pending
    }

    pub fn skip(&mut self, bytes: usize) {
        self.pending.drain(..bytes);
    }

    /// Replaces `chunk` by the next whole records; it is left empty at the end. The last chunk ends
    /// in a line end, and holds the rest even if a quote is open.
    pub fn next(&mut self, chunk: &mut Vec<u8>) -> Result<(), Problem> {
        chunk.clear();
        chunk.append(&mut self.pending);
        while !self.at_end {
            let wanted = CHUNK_BYTES.max(chunk.len());
            self.at_end = read_more(&mut self.input, chunk, wanted)?;
            *chunk = self.cleaned(std::mem::take(chunk));
            match self.last_record_end(chunk) {
                _ if self.at_end => {}
                Some(end) => {
                    self.pending.extend(chunk.drain(end..));
                    break;
                }
                None if chunk.len() > MAX_ROW_BYTES => return Err(Problem::LongRow.at("line", 1)),
                None => {}
            }
        }
        Ok(())
    }

    fn last_record_end(&self, text: &[u8]) -> Option<usize> {
        if memchr::memchr(b'"', text).is_none() {
            return memchr::memrchr2(b'\n', b'\r', text).map(|at| at + 1);
        }
        // A line end may be inside quotes, and only reading from the start can tell.
        let (mut splitter, mut end) = (Splitter::new(self.delimiter), 0);
        while let Some(length) = splitter.split(&text[end..]) {
            end += length;
        }
        (end > 0).then_some(end)
    }
}

/// Appends `wanted` bytes. If the input ends first, closes its last line and returns `true`.
pub(crate) fn read_more(
    input: &mut dyn Read,
    text: &mut Vec<u8>,
    wanted: usize,
) -> std::io::Result<bool> {
    text.reserve(wanted + 1);
    let at_end = input.take(wanted as u64).read_to_end(text)? < wanted;
    if at_end {
        text.push(b'\n');
    }
    Ok(at_end)
}
