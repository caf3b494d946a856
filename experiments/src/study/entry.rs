//! Reading one scenario of a study file, which is several if it sweeps a parameter.

use std::path::Path;

use serde::Deserialize;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Spanned, Value};

use super::design::{BinBy, Entry, Variant};
use super::mistake::{List, Mistake, at, distinct, unknown};
use crate::method::{Bandwidths, METHODS, Method, Procedure};
use crate::program::Program;
use crate::scenario::{Form, Outside, SCENARIOS, Source};

/// The most scenarios that one sweep may make.
const MAX_SWEEP: usize = 1000;
/// A table's parameters that are lists already, and so are swept by a list of lists.
const LISTS_OF_COLUMNS: [&str; 4] = ["response", "features", "ignore", "categorical"];

/// What the rest of the file says about every scenario.
pub(super) struct Shared<'a> {
    pub methods: &'a List<String>,
    pub bandwidths: &'a [f64],
    pub bin_by: Option<&'a Spanned<String>>,
    pub programs: &'a [Program],
    pub folder: &'a Path,
}

impl Shared<'_> {
    /// A scenario's name alone, or a table of `name`, `label`, `methods` and its parameters.
    pub fn entries(&self, value: &Spanned<DeValue<'_>>) -> Result<Vec<Entry>, Mistake> {
        let mut table = value.get_ref().as_table().cloned().unwrap_or_default();
        let mut take = |key: &str| table.remove(key).map(ValueDeserializer::from);
        let name = match take("name") {
            None if value.get_ref().is_table() => return Err(at(value, "missing field `name`")),
            name => Spanned::<String>::deserialize(name.unwrap_or_else(|| value.clone().into()))?,
        };
        let label = take("label").map(String::deserialize).transpose()?;
        let own_methods = take("methods").map(List::<String>::deserialize).transpose()?;

        let mut default_label = name.get_ref().clone();
        // Each combination of values, and what it adds to the label.
        let mut combinations = vec![(table.clone(), String::new())];
        for (key, given) in &table {
            let is_list = name.get_ref() == "table" && LISTS_OF_COLUMNS.contains(&&**key.get_ref());
            let values = given.get_ref().as_array();
            let Some(values) =
                values.filter(|all| !is_list || all.iter().any(|v| v.get_ref().is_array()))
            else {
                let given = plain(given)?;
                default_label +=
                    &format!(" {key}={}", given.as_str().map_or(given.to_string(), String::from));
                continue;
            };
            if values.is_empty() || combinations.len() * values.len() > MAX_SWEEP {
                return Err(at(
                    given,
                    format!("expected a sweep of 1 to {MAX_SWEEP} combinations"),
                ));
            }
            for (earlier, ending) in std::mem::take(&mut combinations) {
                for value in values.iter() {
                    let mut table = earlier.clone();
                    table.insert(key.clone(), value.clone());
                    combinations.push((table, format!("{ending} {key}={}", cell(&plain(value)?))));
                }
            }
        }
        let label = label.unwrap_or(default_label);
        let methods = own_methods.as_ref().unwrap_or(self.methods);
        let entry = |(table, ending): (DeTable<'_>, String)| {
            let given = Spanned::new(value.span(), DeValue::Table(table));
            self.entry(&name, label.clone() + &ending, &given, methods)
        };
        let entries: Vec<_> = combinations.into_iter().map(entry).collect::<Result<_, _>>()?;
        for (key, given) in table.iter().filter(|(_, given)| given.get_ref().is_array()) {
            let need = |entry: &Entry| match &entry.source {
                Source::BuiltIn(scenario) => scenario.unmet_need(key.get_ref()),
                Source::Outside(_) => None,
            };
            if let Some(needs) = entries.iter().map(need).collect::<Option<Vec<_>>>() {
                let need = needs[0];
                return Err(at(
                    given,
                    format!("sweeping `{key}` changes nothing: it needs {need}"),
                ));
            }
        }
        Ok(entries)
    }

    fn entry(
        &self,
        name: &Spanned<String>,
        label: String,
        given: &Spanned<DeValue<'_>>,
        methods: &List<String>,
    ) -> Result<Entry, Mistake> {
        let mut settings = toml::Table::deserialize(ValueDeserializer::from(given.clone()))?;
        let programs = || self.programs.iter().filter(|program| program.features.is_some());
        let (source, form, parameters, names, loaded);
        if let Some((_, reader)) = SCENARIOS.iter().find(|(known, _)| known == name.get_ref()) {
            let mut scenario;
            (scenario, parameters) = reader(given.clone().into())?;
            loaded = scenario.load(self.folder).map_err(|error| at(given, format!("{error:#}")))?;
            (form, names) = (scenario.form(), scenario.feature_names());
            source = Source::BuiltIn(scenario);
            // The same numbers under another path are the same study.
            settings.remove("file");
        } else if let Some(program) = programs().find(|program| &program.name == name.get_ref()) {
            let arguments = settings.iter().map(|(key, value)| format!("{key}={}", cell(value)));
            let outside = Outside { program: program.clone(), arguments: arguments.collect() };
            (form, parameters, names, loaded) = (outside.form(), settings.clone(), None, None);
            source = Source::Outside(outside);
        } else {
            let known =
                SCENARIOS.iter().map(|(known, _)| *known).chain(programs().map(|p| &*p.name));
            return Err(at(name, unknown("scenario", name.get_ref(), known)));
        }
        let (input, checksum) = loaded.unzip();
        let numbered = || (1..=form.features).map(|number| format!("x{number}")).collect();
        let feature_names: Vec<String> = names.unwrap_or_else(numbered);
        let may_have_spread = form.has_spread || matches!(source, Source::Outside(_));
        let bin_by = match self.bin_by {
            _ if !form.is_scalar() => None,
            None if form.has_spread => Some(BinBy::Spread),
            None => (form.features > 0).then_some(BinBy::Feature(0)),
            Some(by) if may_have_spread && by.get_ref() == "spread" => Some(BinBy::Spread),
            Some(by) => {
                let known = feature_names.iter().map(String::as_str);
                let position = known.clone().position(|name| name == by.get_ref());
                let known = known.chain(may_have_spread.then_some("spread"));
                let what = format!("column of `{label}`:");
                Some(BinBy::Feature(
                    position.ok_or_else(|| at(by, unknown(&what, by.get_ref(), known)))?,
                ))
            }
        };
        Ok(Entry {
            variants: self.variants(methods, &label, &form)?,
            parameters: parameters.iter().map(|(key, value)| (key.clone(), cell(value))).collect(),
            identity: serde_json::json!([name.get_ref(), settings, checksum]),
            label,
            source,
            form,
            feature_names,
            bin_by,
            input,
        })
    }

    /// A method that is built in, or one of the study's programs.
    pub fn method(&self, name: &str) -> Result<Variant, String> {
        let programs = || self.programs.iter().enumerate().filter(|(_, p)| p.features.is_none());
        let outside = || {
            let (program, found) = programs().find(|(_, program)| program.name == name)?;
            let procedure = Procedure::Outside { program, is_guaranteed: found.guaranteed };
            Some((found.label.as_deref().unwrap_or(name), procedure))
        };
        let found = Method::named(name).map(|method| (method.label, method.procedure));
        let (label, procedure) = found.or_else(outside).ok_or_else(|| {
            let known = METHODS.iter().map(|method| method.name);
            unknown("choice", name, known.chain(programs().map(|(_, program)| &*program.name)))
        })?;
        Ok(Variant { name: name.into(), label: label.into(), procedure, bandwidth: None })
    }

    fn variants(
        &self,
        methods: &List<String>,
        label: &str,
        form: &Form,
    ) -> Result<Vec<Variant>, Mistake> {
        distinct(methods, String::clone)?;
        let mut variants = Vec::new();
        for name in methods.get_ref() {
            let method = self.method(name.get_ref()).map_err(|error| at(name, error))?;
            if let Some(need) = method.procedure.unmet_need(form) {
                return Err(at(
                    name,
                    format!("`{name}` does not apply to `{label}`: it needs {need}"),
                ));
            }
            match (method.procedure.bandwidths(), self.bandwidths) {
                (
                    Bandwidths::Each { are_needed: true }
                    | Bandwidths::Candidates { are_needed: true },
                    [],
                ) => {
                    return Err(at(
                        name,
                        format!("`{name}` needs a list such as bandwidths = [0.1]"),
                    ));
                }
                (Bandwidths::Each { .. }, [_, ..]) => variants.extend(
                    self.bandwidths
                        .iter()
                        .map(|&h| Variant { bandwidth: Some(h), ..method.clone() }),
                ),
                (Bandwidths::Each { .. }, [])
                | (Bandwidths::Candidates { .. } | Bandwidths::Unused, _) => variants.push(method),
            }
        }
        Ok(variants)
    }
}

fn plain(value: &Spanned<DeValue<'_>>) -> Result<Value, toml::de::Error> {
    Value::deserialize(ValueDeserializer::from(value.clone()))
}

/// A parameter's value as a table shows it, in which 3 and 3.0 are the same.
fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Float(number) => number.to_string(),
        Value::Array(values) => values.iter().map(cell).collect::<Vec<_>>().join(" + "),
        other => other.to_string(),
    }
}
