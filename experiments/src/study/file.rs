//! Reading a study file. Every mistake is reported with its line, before anything runs.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow};
use lscover::Level;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::values::Levels;
use super::{Amount, Count, Entry, Published, Study};
use crate::figure::Plan;
use crate::method::{KernelName, Method, Variant};
use crate::scenario::SCENARIOS;

/// The most numbers in one replicate's sample, of which each thread holds one.
const MAX_SAMPLE: usize = 100_000_000;
/// The most rows of results that one scenario and size may have, and counts that their tallies may.
const MAX_ROWS: usize = 10_000;
const MAX_COUNTS: usize = 20_000_000;

type List<T> = Spanned<Vec<Spanned<T>>>;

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
    methods: List<Method>,
    bandwidths: Option<List<Amount>>,
    #[serde(default)]
    kernel: KernelName,
    reference: Option<Spanned<Method>>,
    #[serde(default)]
    conjectures: Vec<Method>,
    #[serde(default)]
    per_replicate: bool,
    figure: Option<List<Plan>>,
    #[serde(default)]
    published: Vec<Published>,
}

/// What is wrong, and where in the text.
struct Mistake(Option<Range<usize>>, String);

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        Self(error.span(), error.message().replace("unknown variant", "unknown choice"))
    }
}

fn at<T>(place: &Spanned<T>, message: impl ToString) -> Mistake {
    Mistake(Some(place.span()), message.to_string())
}

impl Study {
    /// `tables` is the folder of any tables that the study names.
    pub fn parse(name: &str, text: &str, tables: &Path) -> Result<Self> {
        read(name, text, tables).map_err(|Mistake(span, message)| {
            // A missing key is placed at the whole document.
            match span.filter(|span| span.start > 0 || !message.starts_with("missing field")) {
                None => anyhow!("{name}: {message}"),
                Some(span) => {
                    let line = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
                    let source = text.lines().nth(line).unwrap_or_default().trim();
                    anyhow!("{name}, line {}: {message}\n  {source:.200}", line + 1)
                }
            }
        })
    }
}

fn read(name: &str, text: &str, tables: &Path) -> Result<Study, Mistake> {
    let document = DeTable::parse(text)?;
    let file = File::deserialize(toml::de::Deserializer::from(document.clone()))?;
    let sizes = distinct(&file.n, |size| size.0)?;
    let bandwidths = file.bandwidths.as_ref().map(|list| distinct(list, |width| width.0));
    let bandwidths = bandwidths.transpose()?.unwrap_or_default();
    if let Some(list) = file.bandwidths.as_ref().filter(|_| bandwidths.contains(&0.0)) {
        return Err(at(list, "expected bandwidths above 0"));
    }
    let levels = match file.levels.get_ref() {
        Levels::Every(_) => None,
        Levels::Listed(values) => {
            let place = file.levels.span();
            let values = values.iter().map(|&value| Spanned::new(place.clone(), value)).collect();
            let values = distinct(&Spanned::new(place, values), |&value| value)?;
            let levels: Result<Vec<_>, _> = values.into_iter().map(Level::new).collect();
            Some(levels.map_err(|error| at(&file.levels, error))?)
        }
    };
    let figures = match &file.figure {
        None => vec![Plan::coverage(sizes.len(), levels.as_ref().map(Vec::len))],
        Some(plans) => {
            distinct(plans, |plan| plan.name.clone())?;
            for plan in plans.get_ref() {
                plan.get_ref().check().map_err(|error| at(plan, error))?;
            }
            plans.get_ref().iter().map(|plan| plan.get_ref().clone()).collect()
        }
    };

    let given = &document.get_ref()["scenario"];
    let listed = given.get_ref().as_array().map_or(std::slice::from_ref(given), |list| &list[..]);
    let read_one = |value: &Spanned<DeValue<'_>>| {
        Ok(Spanned::new(value.span(), entry(value.clone(), &file, &bandwidths, tables)?))
    };
    let entries: Result<Vec<_>, Mistake> = listed.iter().map(read_one).collect();
    let entries = Spanned::new(given.span(), entries?);
    distinct(&entries, |entry| entry.label.clone())?;

    let test_points = file.test_points.map_or(100, |count| count.0);
    for entry in entries.get_ref() {
        for size in file.n.get_ref() {
            let n = size.get_ref().0;
            let levels = levels.as_ref().map_or(n, Vec::len);
            check_size(entry.get_ref(), n, test_points, levels).map_err(|error| at(size, error))?;
        }
    }
    Ok(Study {
        name: name.into(),
        text: text.into(),
        seed: file.seed,
        replicates: file.replicates.0 as u64,
        test_points,
        scenarios: entries.into_inner().into_iter().map(Spanned::into_inner).collect(),
        sizes,
        levels,
        bandwidths,
        kernel: file.kernel,
        reference: file.reference.map(Spanned::into_inner),
        conjectures: file.conjectures,
        per_replicate: file.per_replicate,
        figures,
        published: file.published,
    })
}

/// The keys of a list that must have entries, all different.
fn distinct<T, K: PartialEq + std::fmt::Display>(
    list: &List<T>,
    key: impl Fn(&T) -> K,
) -> Result<Vec<K>, Mistake> {
    let mut keys = Vec::new();
    for item in list.get_ref() {
        let key = key(item.get_ref());
        if keys.contains(&key) {
            return Err(at(item, format!("`{key}` is listed twice")));
        }
        keys.push(key);
    }
    if keys.is_empty() { Err(at(list, "expected at least one entry")) } else { Ok(keys) }
}

/// A scenario's name alone, or a table of `name`, `label`, `methods` and its parameters.
fn entry(
    value: Spanned<DeValue<'_>>,
    file: &File,
    bandwidths: &[f64],
    tables: &Path,
) -> Result<Entry, Mistake> {
    let mut table = value.get_ref().as_table().cloned().unwrap_or_default();
    let mut take = |key: &str| table.remove(key).map(ValueDeserializer::from);
    let name = match take("name") {
        None if value.get_ref().is_table() => return Err(at(&value, "missing field `name`")),
        name => Spanned::<String>::deserialize(name.unwrap_or_else(|| value.clone().into()))?,
    };
    let label = take("label").map(String::deserialize).transpose()?;
    let own_methods = take("methods").map(List::<Method>::deserialize).transpose()?;
    let Some((_, reader)) = SCENARIOS.iter().find(|(known, _)| known == name.get_ref()) else {
        let known: Vec<_> = SCENARIOS.iter().map(|(known, _)| format!("`{known}`")).collect();
        let message = format!("unknown scenario `{name}`, expected one of {}", known.join(", "));
        return Err(at(&name, message));
    };
    let parameters = || Spanned::new(value.span(), DeValue::Table(table.clone())).into();
    let mut scenario = reader(parameters())?;
    let (input, checksum) =
        scenario.load(tables).map_err(|error| at(&value, format!("{error:#}")))?.unzip();
    let mut settings = toml::Table::deserialize(parameters())?;
    // The same numbers under another path are the same study.
    settings.remove("file");
    let label = label.unwrap_or_else(|| default_label(name.get_ref(), &table));

    let methods = own_methods.as_ref().unwrap_or(&file.methods);
    let listed = distinct(methods, |&method| method)?;
    let mut variants = Vec::new();
    for place in methods.get_ref() {
        let method = *place.get_ref();
        if let Some(need) = method.unmet_need(&*scenario) {
            return Err(at(
                place,
                format!("`{method}` does not apply to `{label}`: it needs {need}"),
            ));
        }
        let is_fixed = method.fixed_region().is_some();
        if bandwidths.is_empty() && (is_fixed || method == Method::KernelSetBonferroni) {
            return Err(at(place, format!("`{method}` needs a list such as bandwidths = [0.1]")));
        }
        match is_fixed {
            true => {
                variants.extend(bandwidths.iter().map(|&h| Variant { method, bandwidth: Some(h) }))
            }
            false => variants.push(Variant { method, bandwidth: None }),
        }
    }
    if let Some(reference) = file.reference.as_ref().filter(|m| !listed.contains(m.get_ref())) {
        return Err(at(reference, format!("the reference must be among the methods of `{label}`")));
    }
    let identity = serde_json::json!([name.get_ref(), settings, checksum]);
    Ok(Entry { label, scenario, variants, input, identity })
}

fn default_label(name: &str, parameters: &DeTable<'_>) -> String {
    let mut label = name.to_owned();
    for (key, value) in parameters {
        let Ok(value) = toml::Value::deserialize(ValueDeserializer::from(value.clone())) else {
            continue;
        };
        label += &format!(" {key}={}", value.as_str().map_or(value.to_string(), String::from));
    }
    label
}

fn check_size(entry: &Entry, n: usize, test_points: usize, levels: usize) -> Result<(), String> {
    let (form, label) = (entry.scenario.form(), &entry.label);
    let splits =
        |variant: &&Variant| matches!(variant.method, Method::Split | Method::KernelSetSplit);
    let rows = entry.variants.len() * levels;
    if let Some(population) = form.population.filter(|&population| population <= n) {
        Err(format!(
            "`{label}` has {population} observations, so n can be at most {}",
            population - 1
        ))
    } else if let Some(variant) = entry.variants.iter().find(splits).filter(|_| n < 2) {
        Err(format!("`{}` needs n of 2 or more", variant.method))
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
