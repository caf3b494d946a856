//! Reading a study file. Every mistake is reported with its line, before anything runs.

use std::path::Path;

use indexmap::IndexMap;
use lscover::Level;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;
use toml::de::DeTable;

use super::design::{Entry, Published, Study};
use super::entry::Shared;
use super::mistake::{List, Mistake, at, distinct, unknown};
use super::plan::{Against, Plan};
use crate::method::{KernelName, Method, Procedure, Set};
use crate::program::Program;
use crate::scenario::SCENARIOS;
use crate::values::{Amount, Count, Levels, check_name};

/// The most numbers in one replicate's sample, of which each thread holds one.
const MAX_SAMPLE: usize = 100_000_000;
/// The most rows of results that one scenario and size may have, and counts that their tallies may.
const MAX_ROWS: usize = 10_000;
const MAX_COUNTS: usize = 20_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    seed: u64,
    replicates: Count<1, 1_000_000_000_000>,
    test_points: Option<Count<1, 1_000_000>>,
    /// Read apart, since its parameters depend on its name.
    #[serde(rename = "scenario")]
    _scenario: IgnoredAny,
    n: List<Count<1, 10_000_000>>,
    levels: Spanned<Levels>,
    methods: List<String>,
    bandwidths: Option<List<Amount>>,
    #[serde(default)]
    kernel: KernelName,
    bins: Option<Count<2, 100>>,
    bin_by: Option<Spanned<String>>,
    confidence: Option<Spanned<f64>>,
    reference: Option<Spanned<String>>,
    #[serde(default)]
    conjectures: Vec<Spanned<String>>,
    #[serde(default)]
    controls: Vec<Spanned<String>>,
    #[serde(default)]
    per_replicate: bool,
    figure: Option<List<Plan>>,
    #[serde(default)]
    published: Vec<Spanned<Published>>,
    #[serde(default)]
    programs: IndexMap<String, Spanned<Program>>,
}

impl Study {
    /// `folder` holds any tables and programs that the study names. No program is started.
    pub fn parse(name: &str, text: &str, folder: &Path) -> anyhow::Result<Self> {
        read(name, text, folder).map_err(|mistake| mistake.in_file(name, text))
    }
}

fn read(name: &str, text: &str, folder: &Path) -> Result<Study, Mistake> {
    let document = DeTable::parse(text)?;
    let file = File::deserialize(toml::de::Deserializer::from(document.clone()))?;
    let sizes = distinct(&file.n, |size| size.0)?;
    let bandwidths = file.bandwidths.as_ref().map(|list| distinct(list, |width| width.0));
    let bandwidths = bandwidths.transpose()?.unwrap_or_default();
    if let Some(list) = file.bandwidths.as_ref().filter(|_| bandwidths.contains(&0.0)) {
        return Err(at(list, "expected bandwidths above 0"));
    }
    let (levels, (programs, program_files)) = (file.levels()?, file.programs(folder)?);
    let (methods, bin_by) = (&file.methods, file.bin_by.as_ref());
    let shared = Shared { methods, bandwidths: &bandwidths, bin_by, programs: &programs, folder };
    let test_points = file.test_points.map_or(100, |count| count.0);

    let given = &document.get_ref()["scenario"];
    let mut entries = Spanned::new(given.span(), Vec::new());
    for value in given.get_ref().as_array().map_or(std::slice::from_ref(given), |list| &list[..]) {
        for entry in shared.entries(value)? {
            file.check_entry(&entry, test_points, levels.as_ref().map(Vec::len))?;
            entries.get_mut().push(Spanned::new(value.span(), entry));
        }
    }
    distinct(&entries, |entry| entry.label.clone())?;
    for name in file.conjectures.iter().chain(&file.controls) {
        shared.method(name.get_ref()).map_err(|error| at(name, error))?;
    }
    for figure in &file.published {
        shared.method(&figure.get_ref().method).map_err(|error| at(figure, error))?;
    }
    let scenarios = inner(entries.into_inner());
    let figures = match &file.figure {
        None => vec![Plan::coverage(sizes.len(), levels.as_ref().map(Vec::len))],
        Some(plans) => {
            distinct(plans, |plan| plan.name.clone())?;
            for plan in plans.get_ref() {
                check_plan(plan.get_ref(), &shared, &scenarios).map_err(|error| at(plan, error))?;
            }
            inner(plans.get_ref().clone())
        }
    };
    let confidence = file.confidence.map(|c| Level::new(*c.get_ref()).map_err(|e| at(&c, e)));
    Ok(Study {
        name: name.into(),
        text: text.into(),
        seed: file.seed,
        replicates: file.replicates.0 as u64,
        test_points,
        scenarios,
        sizes,
        levels,
        bandwidths,
        kernel: file.kernel,
        bins: (file.bins.map(|count| count.0), file.bin_by.map(Spanned::into_inner)),
        confidence: confidence.transpose()?,
        reference: file.reference.map(Spanned::into_inner),
        conjectures: inner(file.conjectures),
        controls: inner(file.controls),
        per_replicate: file.per_replicate,
        figures,
        published: inner(file.published),
        programs,
        program_files,
        trusts_edits: false,
    })
}

fn inner<T>(items: Vec<Spanned<T>>) -> Vec<T> {
    items.into_iter().map(Spanned::into_inner).collect()
}

impl File {
    fn levels(&self) -> Result<Option<Vec<Level>>, Mistake> {
        let Levels::Listed(values) = self.levels.get_ref() else { return Ok(None) };
        let place = self.levels.span();
        let values = values.iter().map(|&value| Spanned::new(place.clone(), value)).collect();
        let values = distinct(&Spanned::new(place, values), |&value| value)?;
        let levels: Result<Vec<_>, _> = values.into_iter().map(Level::new).collect();
        levels.map(Some).map_err(|error| at(&self.levels, error))
    }

    /// The programs, and the checksums of their files.
    fn programs(&self, folder: &Path) -> Result<(Vec<Program>, Vec<u32>), Mistake> {
        let (mut programs, mut checksums) = (Vec::new(), Vec::new());
        for (name, given) in &self.programs {
            check_name("a program's name", name).map_err(|error| at(given, error))?;
            if Method::named(name).is_some() || SCENARIOS.iter().any(|(known, _)| known == name) {
                return Err(at(
                    given,
                    format!("`{name}` is built in; give the program another name"),
                ));
            }
            let mut program = given.get_ref().clone();
            if program.command.is_empty() {
                return Err(at(given, "expected a command such as [\"python3\", \"method.py\"]"));
            }
            (program.name, program.folder) = (name.clone(), folder.into());
            for path in program.files() {
                let unreadable = |error| at(given, format!("{}: {error}", path.display()));
                checksums.push(crc32fast::hash(&std::fs::read(&path).map_err(unreadable)?));
            }
            programs.push(program);
        }
        Ok((programs, checksums))
    }

    fn check_entry(
        &self,
        entry: &Entry,
        test_points: usize,
        levels: Option<usize>,
    ) -> Result<(), Mistake> {
        let lacks =
            |name: &&Spanned<String>| entry.variants.iter().all(|v| &v.name != name.get_ref());
        if let Some(reference) = self.reference.as_ref().filter(lacks) {
            let message = format!("the reference must be among the methods of `{}`", entry.label);
            return Err(at(reference, message));
        }
        self.n.get_ref().iter().try_for_each(|size| {
            let n = size.get_ref().0;
            check_size(entry, n, test_points, levels.unwrap_or(n)).map_err(|error| at(size, error))
        })
    }
}

fn check_plan(plan: &Plan, shared: &Shared<'_>, scenarios: &[Entry]) -> Result<(), String> {
    plan.check()?;
    plan.methods.iter().try_for_each(|name| shared.method(name).map(drop))?;
    let parameters = || scenarios.iter().flat_map(|entry| entry.parameters.keys());
    match &plan.against {
        Against::Parameter(name) if !parameters().any(|known| known == name) => {
            let known: indexmap::IndexSet<&str> =
                Against::BUILT_IN.into_iter().chain(parameters().map(String::as_str)).collect();
            Err(unknown("choice", name, known.into_iter()))
        }
        _ => Ok(()),
    }
}

fn check_size(entry: &Entry, n: usize, test_points: usize, levels: usize) -> Result<(), String> {
    let (form, label, rows) = (entry.form, &entry.label, entry.variants.len() * levels);
    let halves = [Procedure::Split, Procedure::Set(Set::KernelBySplit)];
    let splitting = entry.variants.iter().find(|variant| halves.contains(&variant.procedure));
    if let Some(population) = form.population.filter(|&population| population <= n) {
        Err(format!(
            "`{label}` has {population} observations, so n can be at most {}",
            population - 1
        ))
    } else if let Some(variant) = splitting.filter(|_| n < 2) {
        Err(format!("`{}` needs n of 2 or more", variant.name))
    } else if (n + test_points) * form.rows * (form.features + form.responses) > MAX_SAMPLE {
        Err(format!("one sample of `{label}` would pass the limit of {MAX_SAMPLE} numbers"))
    } else if rows > MAX_ROWS || rows * test_points > MAX_COUNTS {
        Err(format!(
            "methods × levels is {rows}; the limit is {MAX_ROWS}, and {MAX_COUNTS} times test_points"
        ))
    } else {
        Ok(())
    }
}
