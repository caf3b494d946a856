//! Result tables as CSV.

/// CSV that is built cell by cell.
#[derive(Default)]
pub struct CsvText {
    bytes: Vec<u8>,
    cells_in_row: usize,
}

impl CsvText {
    /// A table with this header.
    pub fn with_header(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut text = Self::default();
        for name in names {
            text.text(name.as_ref());
        }
        text.end_row();
        text
    }

    fn cell(&mut self, cell: &[u8]) -> &mut Self {
        if self.cells_in_row > 0 {
            self.bytes.push(b',');
        }
        self.bytes.extend_from_slice(cell);
        self.cells_in_row += 1;
        self
    }

    /// Adds text. What a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn text(&mut self, text: &str) -> &mut Self {
        let is_formula =
            text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
        let guard = if is_formula { "'" } else { "" };
        if text.contains([',', ';', '"', '\n', '\r', '\t']) {
            self.cell(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes())
        } else {
            self.cell(guard.as_bytes()).bytes.extend_from_slice(text.as_bytes());
            self
        }
    }

    /// Adds a number with all its digits, `inf` if it is infinite, or an empty cell for `None`.
    pub fn number(&mut self, number: impl Into<Option<f64>>) -> &mut Self {
        match number.into().filter(|number| !number.is_nan()) {
            Some(number) => self.cell(zmij::Buffer::new().format(number).as_bytes()),
            None => self.cell(b""),
        }
    }

    /// Adds a whole number.
    pub fn count(&mut self, count: usize) -> &mut Self {
        self.cell(count.to_string().as_bytes())
    }

    /// Ends the row.
    pub fn end_row(&mut self) {
        self.bytes.push(b'\n');
        self.cells_in_row = 0;
    }

    /// The text so far.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }
}
