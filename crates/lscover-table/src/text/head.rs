//! The first lines of a file, as text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::Problem;
use crate::input::{Input, Stream};
use crate::limits::MAX_ROW_BYTES;
use crate::text::chunks::read_more;

const HEAD_BYTES: usize = 1 << 18;
/// The lines wanted below the header. Of a wide table a few must do.
const LINES: std::ops::Range<usize> = 8..400;

/// NIST's reference data sets start so, and their header is the last line to start `Data:`.
const NIST: &[u8] = b"NIST/ITL StRD";
const NIST_HEADER: &[u8] = b"\nData:";

/// The encoding that a byte-order mark or valid UTF-8 shows, or else the one `named`, or else the
/// detector's.
pub(crate) fn encoding(input: &Input, named: Option<&str>) -> Result<&'static Encoding, Problem> {
    let unknown = |name: &str| Problem::UnknownEncoding(name.into());
    let by_name = |name: &str| {
        // Python's names, such as `latin-1` and `utf_16_le`, differ from the web's in their dashes.
        let spellings =
            [name.into(), name.replace('_', "-").replace("-sig", ""), name.replace(['-', '_'], "")];
        spellings
            .iter()
            .find_map(|name: &String| Encoding::for_label_no_replacement(name.as_bytes()))
    };
    let named = named.map(|name| by_name(name).ok_or_else(|| unknown(name))).transpose()?;
    let start = input.start(HEAD_BYTES)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&start, false);
    let detected = detector.guess(None, Utf8Detection::Allow);
    // One name serves the fitted file and the new rows, and either may have been saved in UTF-8.
    let named = named.filter(|_| detected != UTF_8 || start.is_ascii());
    Ok(Encoding::for_bom(&start).map(|(marked, _)| marked).or(named).unwrap_or(detected))
}

/// The text as UTF-8. Bytes that do not decode are refused later, in the cells that are used.
pub(crate) fn decoded(input: &Input, encoding: &'static Encoding) -> std::io::Result<Stream> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding((encoding != UTF_8).then_some(encoding)).utf8_passthru(true).strip_bom(true);
    Ok(Box::new(builder.build(input.stream()?)))
}

pub(crate) struct Head {
    /// What is known to be above the header is blanked, so that it sways no guess.
    pub text: Vec<u8>,
    pub is_whole: bool,
    pub line_end: u8,
}

impl Head {
    /// `header` is the line that the user names, from 1.
    pub fn read(
        input: &Input,
        encoding: &'static Encoding,
        header: Option<usize>,
    ) -> Result<Self, Problem> {
        let (mut stream, mut text) = (decoded(input, encoding)?, Vec::new());
        let (is_whole, line_end) = loop {
            let wanted = HEAD_BYTES.max(text.len() / 2);
            let is_whole =
                read_more(&mut stream, &mut text, wanted).map_err(|e| input.problem(e))?;
            // Reading adds a line feed to the last line, whatever the others end in.
            let count = |byte| memchr::memchr_iter(byte, &text[..text.len() - 1]).count();
            let (feeds, returns) = (count(b'\n'), count(b'\r'));
            let lines = feeds.max(returns).saturating_sub(header.unwrap_or(0));
            let enough = if text.len() < 4 * HEAD_BYTES { LINES.end } else { LINES.start };
            if is_whole || lines >= enough || text.len() > MAX_ROW_BYTES {
                break (is_whole, if 2 * feeds > returns { b'\n' } else { b'\r' });
            }
        };
        if 10 * memchr::memchr_iter(0, &text).count() > text.len() {
            return Err(Problem::Format("binary data, or UTF-16 that --encoding has to name"));
        }
        let above = match header {
            _ if text.starts_with(NIST) => {
                memchr::memmem::rfind(&text, NIST_HEADER).map(|start| start + NIST_HEADER.len())
            }
            Some(line @ 2..) => memchr::memchr_iter(line_end, &text).nth(line - 2),
            _ => None,
        };
        let above = text[..above.unwrap_or(0)].iter_mut();
        above.filter(|byte| !matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
        Ok(Self { text, is_whole, line_end })
    }
}
