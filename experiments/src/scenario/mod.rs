//! The distributions that a study draws from. docs/experiments.md walks through adding one.

mod categories;
mod clusters;
mod control;
mod discrete;
mod drift;
mod outside;
mod panel;
mod regression;
mod service_location;
mod source;
mod table;

pub use outside::Outside;
use serde::Serialize;
use serde::de::{DeserializeOwned, Error};
pub use source::{Density, Form, Random, Sample, Scenario};
pub use table::read_design;
use toml::de::ValueDeserializer;

/// A scenario, and the value of each of its parameters, given or not.
type Read = Result<(Box<dyn Scenario>, toml::Table), toml::de::Error>;
type Reader = fn(ValueDeserializer<'_>) -> Read;

/// Each scenario's name in a study file.
pub const SCENARIOS: &[(&str, Reader)] = &[
    ("service-location", read::<service_location::ServiceLocation>),
    ("regression", read::<regression::Regression>),
    ("discrete", read::<discrete::Discrete>),
    ("categories", read::<categories::Categories>),
    ("panel", read::<panel::Panel>),
    ("control", read::<control::Control>),
    ("table", read::<table::Table>),
    ("drift", read::<drift::Drift>),
    ("clusters", read::<clusters::Clusters>),
];

fn read<S: Scenario + DeserializeOwned + Serialize + 'static>(
    given: ValueDeserializer<'_>,
) -> Read {
    let scenario = S::deserialize(given)?;
    let parameters = toml::Table::try_from(&scenario).map_err(toml::de::Error::custom)?;
    Ok((Box::new(scenario), parameters))
}

/// Where a study's observations come from.
pub enum Source {
    BuiltIn(Box<dyn Scenario>),
    Outside(Outside),
}
