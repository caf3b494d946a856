//! Text above a header whose place is known. It is blanked, so that it sways no guess about the
//! table and every line keeps its number.

/// NIST's reference data sets start so, and their header is the last line to start `Data:`.
const NIST: &[u8] = b"NIST/ITL StRD";
const NIST_HEADER: &[u8] = b"\nData:";

/// `header` is the line that the user names, from 1.
pub(crate) fn blank(text: &mut [u8], line_end: u8, header: Option<usize>) {
    let end = match header {
        _ if text.starts_with(NIST) => {
            memchr::memmem::rfind(text, NIST_HEADER).map(|start| start + NIST_HEADER.len())
        }
        Some(line @ 2..) => memchr::memchr_iter(line_end, text).nth(line - 2),
        _ => None,
    };
    let above = text[..end.unwrap_or(0)].iter_mut();
    above.filter(|byte| !matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
}
