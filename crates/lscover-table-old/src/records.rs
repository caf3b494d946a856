//! A parsed file: one record of numbers for each row, with labels as codes.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexSet;

use crate::decoder::Plan;
use crate::layout::Layout;
use crate::source::Source;
use crate::spool::{Spool, Stored};
use crate::{LetterCase, Problem, Progress, ReadOptions, cell};

pub(crate) struct Records {
    pub layout: Layout,
    spool: Spool,
    chunks: Vec<Chunk>,
    /// For each field, the label of each code.
    pub labels: Vec<IndexSet<String>>,
    pub kept: usize,
    pub dropped: usize,
    /// For each field, the rows that lack it.
    pub missing: Vec<usize>,
}

struct Chunk {
    stored: Stored,
    /// Its records, among all of them.
    span: Range<usize>,
    /// The file's data rows before it.
    rows_before: usize,
    /// For each field of labels, its position and the file's code for each of the chunk's.
    codes: Vec<(usize, Vec<f64>)>,
}

impl Records {
    pub fn read(
        source: Source,
        layout: Layout,
        options: &ReadOptions,
        is_new: bool,
        progress: Progress<'_>,
    ) -> Result<Self, Problem> {
        let spool = Spool::default();
        let plan = Plan::new(&layout, &source.sample, options, is_new, &spool)?;
        let parts = source.read(&plan, progress)?;
        let fields = layout.fields.len();
        let (mut labels, mut missing) = (vec![IndexSet::new(); fields], vec![0; fields]);
        let (mut chunks, mut kept, mut rows) = (Vec::new(), 0, 0);
        for part in parts {
            let mut codes = Vec::new();
            for (position, own) in part.labels.iter().enumerate().filter(|(_, own)| !own.is_empty())
            {
                let code = |(text, is_kept): &(Vec<u8>, bool)| match is_kept {
                    true => labels[position].insert_full(cell::label(text)).0 as f64,
                    false => f64::NAN,
                };
                codes.push((position, own.iter().map(code).collect()));
            }
            missing.iter_mut().zip(&part.missing).for_each(|(all, own)| *all += own);
            chunks.push(Chunk {
                stored: part.stored,
                span: kept..kept + part.kept,
                rows_before: rows,
                codes,
            });
            (kept, rows) = (kept + part.kept, rows + part.rows);
        }
        Ok(Self { layout, spool, chunks, labels, kept, dropped: rows - kept, missing })
    }

    /// Merges, keeps or refuses labels that differ only in letter case.
    pub fn settle_letter_case(&mut self, letter_case: Option<LetterCase>) -> Result<(), Problem> {
        if letter_case == Some(LetterCase::Keep) {
            return Ok(());
        }
        for (position, labels) in self.labels.iter_mut().enumerate() {
            let (mut merged, mut first_spellings) = (IndexSet::<String>::new(), HashMap::new());
            let mut renumbered = Vec::with_capacity(labels.len());
            for label in labels.drain(..) {
                let code =
                    *first_spellings.entry(cell::loose_label(&label)).or_insert(merged.len());
                match merged.get_index(code) {
                    None => drop(merged.insert(label)),
                    Some(first) if letter_case.is_none() => {
                        let column = self.layout.fields[position].name.clone();
                        return Err(Problem::LetterCase {
                            column,
                            first: first.clone(),
                            second: label,
                        });
                    }
                    Some(_) => {}
                }
                renumbered.push(code as f64);
            }
            *labels = merged;
            let codes = self
                .chunks
                .iter_mut()
                .flat_map(|chunk| &mut chunk.codes)
                .filter(|(p, _)| *p == position);
            codes.flat_map(|(_, codes)| codes).for_each(|code| recode(code, &renumbered));
        }
        Ok(())
    }

    /// Appends the records in `span` to `target`, one after another.
    pub fn load(&self, span: Range<usize>, target: &mut Vec<f64>) -> Result<(), Problem> {
        let width = self.layout.width();
        let first = self.chunks.partition_point(|chunk| chunk.span.end <= span.start);
        for chunk in self.chunks[first..].iter().take_while(|chunk| chunk.span.start < span.end) {
            let (from, to) = (span.start.max(chunk.span.start), span.end.min(chunk.span.end));
            let filled = target.len();
            target.resize(filled + (to - from) * width, 0.0);
            self.spool.load(
                &chunk.stored,
                (from - chunk.span.start) * width,
                &mut target[filled..],
            )?;
            for record in target[filled..].chunks_exact_mut(width) {
                record[width - 1] += chunk.rows_before as f64;
                chunk
                    .codes
                    .iter()
                    .for_each(|(position, codes)| recode(&mut record[*position], codes));
            }
        }
        Ok(())
    }
}

fn recode(code: &mut f64, codes: &[f64]) {
    if !code.is_nan() {
        *code = codes[*code as usize];
    }
}
