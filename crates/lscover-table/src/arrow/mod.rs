//! Parquet and Arrow files, and folders of Parquet parts. Their columns have declared types.

mod cells;
mod container;
mod folder;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use container::Container;
use container::Opened;
use lscover_columns::Names;
use lscover_columns::label::tidy;
use lscover_columns::text::counted;
use rayon::prelude::*;

use crate::column::decoder::{Decoder, Pass};
use crate::column::field::Declared;
use crate::error::{Problem, guard};
use crate::options::Progress;

const BATCH_CELLS: usize = 1 << 17;

pub(crate) struct ArrowSource {
    container: Container,
    pub names: Names,
    pub declared: Vec<Declared>,
    pub description: String,
    parts: Vec<Part>,
    /// `None` if the file does not say.
    rows: Option<usize>,
}

/// One file of the table.
struct Part {
    /// A folder may have more parts than can be open at once.
    file: Result<Arc<File>, PathBuf>,
    /// The names and cells of the columns that its path stands for. They follow the file's own.
    partition: (Vec<String>, Vec<String>),
    rows_before: usize,
}

impl Part {
    /// Opens the file for `work`, and names the part in any error.
    fn with<T>(
        &self,
        container: Container,
        work: impl FnOnce(Opened) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let done = guard(container.name(), || {
            let file = self.file.clone().or_else(|path| File::open(path).map(Arc::new))?;
            work(Opened::new(file, container)?)
        });
        done.map_err(|problem| match &self.file {
            Ok(_) => problem,
            Err(path) => Problem::InPart(path.clone(), Box::new(problem)),
        })
    }
}

impl ArrowSource {
    pub fn from_file(file: File, container: Container) -> Result<Self, Problem> {
        let part = Part { file: Ok(Arc::new(file)), partition: Default::default(), rows_before: 0 };
        Self::new(vec![part], container, container.name().into())
    }

    pub fn from_folder(path: &Path) -> Result<Self, Problem> {
        let part = |file: PathBuf| {
            let partition = folder::partition(file.strip_prefix(path).unwrap_or(&file));
            Part { file: Err(file), partition, rows_before: 0 }
        };
        let parts: Vec<Part> = folder::parts(path)?.into_iter().map(part).collect();
        let description = format!("Parquet in {}", counted(parts.len(), "part"));
        Self::new(parts, Container::Parquet, description)
    }

    fn new(
        mut parts: Vec<Part>,
        container: Container,
        description: String,
    ) -> Result<Self, Problem> {
        let (mut first, mut rows) = (None, Some(0));
        for part in &mut parts {
            part.rows_before = rows.unwrap_or(0);
            part.with(container, |file| {
                let schema = file.schema()?;
                let (mut types, index) = cells::declared(&schema);
                let mut names: Vec<String> =
                    schema.fields().iter().map(|f| tidy(f.name())).collect();
                let own = names.len();
                names.extend(part.partition.0.iter().cloned());
                types.resize(names.len(), Some(Declared::Category));
                let (first_names, first_own, known, _) =
                    first.get_or_insert_with(|| (names.clone(), own, types.clone(), index));
                let differ = |(a, b): (&Option<Declared>, &Option<_>)| {
                    a.zip(*b).is_some_and(|(a, b)| a != b)
                };
                if (&*first_names, *first_own) != (&names, own)
                    || known.iter().zip(&types).any(differ)
                {
                    return Err(Problem::UnlikePart);
                }
                known.iter_mut().zip(types).for_each(|(known, own)| *known = known.or(own));
                rows = file.groups().into_iter().chain([rows]).sum();
                Ok(())
            })?;
        }
        let (header, _, types, index) = first.filter(|_| rows != Some(0)).ok_or(Problem::Empty)?;
        let names = Names { index, ..Names::new(Some(header), types.len()) };
        let declared = types.into_iter().map(|sort| sort.unwrap_or(Declared::Nothing)).collect();
        Ok(Self { container, names, declared, description, parts, rows })
    }

    /// Reads the groups of rows on all threads.
    pub fn read(&self, pass: &Pass<'_>, progress: Progress<'_>) -> Result<(), Problem> {
        let done = AtomicU64::new(0);
        let report = |rows: usize| {
            let before = done.fetch_add(rows as u64, Ordering::Relaxed);
            progress(before + rows as u64, self.rows.map(|all| all as u64));
        };
        let read_part = |part: &Part| {
            part.with(self.container, |file| {
                let firsts = file.groups().into_iter().scan(part.rows_before + 1, |next, rows| {
                    Some(std::mem::replace(next, *next + rows.unwrap_or(0)))
                });
                let groups = firsts.collect::<Vec<_>>().into_par_iter().enumerate();
                let read = |group| self.read_group(&file, part, group, pass, &report).err();
                groups.find_map_first(read).map_or(Ok(()), Err)
            })
        };
        self.parts.par_iter().find_map_first(|part| read_part(part).err()).map_or(Ok(()), Err)
    }

    fn read_group(
        &self,
        file: &Opened,
        part: &Part,
        (group, mut first_row): (usize, usize),
        pass: &Pass<'_>,
        report: &dyn Fn(usize),
    ) -> Result<(), Problem> {
        let damaged = |error| Problem::damaged(self.container.name(), error);
        let own = self.declared.len() - part.partition.1.len();
        let mut columns: Vec<usize> =
            pass.fields.iter().map(|f| f.column).filter(|&c| c < own).collect();
        columns.sort_unstable();
        columns.dedup();
        let (most_rows, mut decoder) =
            (BATCH_CELLS / pass.fields.len().max(1) + 1, Decoder::new(pass));
        for whole in file.batches(group, &columns, most_rows)? {
            let whole = whole.map_err(damaged)?;
            for start in (0..whole.num_rows()).step_by(most_rows) {
                let rows = most_rows.min(whole.num_rows() - start);
                let batch = whole.slice(start, rows);
                decoder.add_rows(first_row, rows);
                for (position, (field, &reading)) in
                    pass.fields.iter().zip(pass.readings).enumerate()
                {
                    if let Ok(found) = columns.binary_search(&field.column) {
                        cells::decode(batch.column(found), position, reading, &mut decoder)
                            .map_err(damaged)?;
                    } else {
                        let cell = part.partition.1[field.column - own].as_bytes();
                        (0..rows).for_each(|row| decoder.text(row, position, cell));
                    }
                }
                decoder.finish_part(first_row as u64)?;
                first_row += rows;
                report(rows);
            }
        }
        Ok(())
    }
}
