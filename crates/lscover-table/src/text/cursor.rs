//! Splitting text into cells, where they lie.
//!
//! CSV libraries copy every cell, know no runs of spaces, and take the quote of `a, "b,c"` for
//! text. Here a quote opens a cell if only blanks are before it.

use std::borrow::Cow;

use crate::error::Problem;

/// Stands for runs of spaces and tabs.
pub(crate) const ALIGNED: u8 = b' ';
/// The separator of a file of one column, which no text holds.
pub(crate) const ONE_COLUMN: u8 = 0x1f;

/// Unwanted cells are passed in blocks of so many bytes, which the compiler counts side by side.
const BLOCK: usize = 64;

#[inline]
pub(crate) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

#[inline]
fn is_blank(byte: u8, delimiter: u8) -> bool {
    byte == b' ' || (byte == b'\t' && delimiter != b'\t')
}

/// A place in one record. Its text must end in a line end.
pub(crate) struct Cursor<'a> {
    /// From the next cell on, or from the record's line end once it is done.
    pub rest: &'a [u8],
    delimiter: u8,
    pub is_done: bool,
    /// The cells passed.
    pub count: usize,
    pub has_quotes: bool,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(rest: &'a [u8], delimiter: u8) -> Self {
        Self { rest, delimiter, is_done: false, count: 0, has_quotes: false }
    }

    #[inline]
    fn pass_blanks(&mut self) {
        while let [first, rest @ ..] = self.rest
            && is_blank(*first, self.delimiter)
        {
            self.rest = rest;
        }
    }

    #[inline]
    fn is_end(&self, byte: u8) -> bool {
        byte == self.delimiter || is_line_end(byte) || (byte == b'\t' && self.delimiter == ALIGNED)
    }

    #[inline]
    fn end_from(&self, start: usize) -> usize {
        start + self.rest[start..].iter().take_while(|&&byte| !self.is_end(byte)).count()
    }

    /// Passes a cell of this length, and its separator.
    #[inline(always)]
    pub fn pass(&mut self, length: usize) {
        self.rest = &self.rest[length..];
        self.count += 1;
        match self.rest {
            _ if self.delimiter == ALIGNED => {
                self.pass_blanks();
                self.is_done = self.rest.first().is_none_or(|&byte| is_line_end(byte));
            }
            [first, rest @ ..] if *first == self.delimiter => self.rest = rest,
            _ => self.is_done = true,
        }
    }

    /// The next cell and its value, if it is a plain number with a decimal point. Finding its end
    /// by parsing it is twice as fast as splitting it off first.
    #[inline(always)]
    pub fn peek_number(&mut self) -> Option<(&'a [u8], f64)> {
        self.pass_blanks();
        let (value, length) = fast_float2::parse_partial(self.rest).ok()?;
        self.is_end(*self.rest.get(length)?).then(|| (&self.rest[..length], value))
    }

    /// The next cell, without its quotes and the blanks around it; nothing once the record is done.
    #[inline]
    pub fn cell(&mut self) -> Result<Cow<'a, [u8]>, Problem> {
        if self.is_done {
            return Ok(Cow::Borrowed(&[]));
        }
        self.pass_blanks();
        let text = self.rest;
        if text.first() != Some(&b'"') {
            let end = self.end_from(0);
            self.pass(end);
            return Ok(text[..end].trim_ascii_end().into());
        }
        let close = closing_quote(text).ok_or(Problem::OpenQuote)?;
        let (inner, end) = (&text[1..close], self.end_from(close));
        self.pass(end);
        self.has_quotes = true;
        match text[close + 1..end].trim_ascii() {
            [] if inner.contains(&b'"') => Ok(undoubled(inner).into()),
            [] => Ok(inner.trim_ascii().into()),
            _ if inner.iter().copied().any(is_line_end) => Err(Problem::StrayQuote),
            // The quotes of `"Big" Jim` are part of the text.
            _ => Ok(text[..end].into()),
        }
    }

    /// Passes cells until `count` are passed, or the record is done.
    #[inline]
    pub fn pass_to(&mut self, count: usize) -> Result<(), Problem> {
        while self.count < count && !self.is_done {
            if count - self.count > 4 && self.delimiter != ALIGNED {
                self.pass_blocks(count);
            }
            self.cell()?;
        }
        Ok(())
    }

    /// Passes to the start of a cell before the `count`th, over blocks with no quote or line end.
    fn pass_blocks(&mut self, count: usize) {
        let mut end = 0;
        for block in self.rest.as_chunks::<BLOCK>().0 {
            let (mut separators, mut stops) = (0_u8, 0_u8);
            for &byte in block {
                separators += u8::from(byte == self.delimiter);
                stops |= u8::from(byte == b'"') | u8::from(byte == b'\n') | u8::from(byte == b'\r');
            }
            if stops != 0 || self.count + usize::from(separators) >= count {
                break;
            }
            (self.count, end) = (self.count + usize::from(separators), end + BLOCK);
        }
        let last = self.rest[..end].iter().rposition(|&byte| byte == self.delimiter);
        self.rest = &self.rest[last.map_or(0, |at| at + 1)..];
    }
}

/// Where the quote that starts `text` closes.
#[inline]
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut from = 1;
    loop {
        let quote = from + memchr::memchr(b'"', &text[from..])?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

fn undoubled(inner: &[u8]) -> Vec<u8> {
    let mut is_second = true;
    let is_kept = |byte: &u8| {
        is_second ^= *byte == b'"';
        *byte != b'"' || is_second
    };
    inner.iter().copied().filter(is_kept).collect()
}

/// The length of the whole records that `text` starts with.
pub(crate) fn whole_records(text: &[u8], delimiter: u8) -> usize {
    // Only a look at every quote from the start can tell which line ends are inside cells.
    let (mut end, mut unquoted, mut from) = (0, 0, 0);
    let last_line_end = |span: std::ops::Range<usize>| {
        memchr::memrchr2(b'\n', b'\r', &text[span.clone()]).map(|at| span.start + at + 1)
    };
    while let Some(quote) = memchr::memchr(b'"', &text[from..]).map(|at| from + at) {
        let mut before = text[..quote].iter().rev().copied();
        let opens = match delimiter {
            ALIGNED => before.next().is_none_or(|b| is_blank(b, ALIGNED) || is_line_end(b)),
            _ => before
                .find(|&b| !is_blank(b, delimiter))
                .is_none_or(|b| b == delimiter || is_line_end(b)),
        };
        from = quote + 1;
        if opens {
            end = last_line_end(unquoted..quote).unwrap_or(end);
            let Some(close) = closing_quote(&text[quote..]) else { return end };
            (unquoted, from) = (quote + close, quote + close + 1);
        }
    }
    last_line_end(unquoted..text.len()).unwrap_or(end)
}
