//! The plans of a study's figures, saved beside its results so that they can be drawn again.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use lscover_table::CsvText;

use super::row::{Table, read, table, to_csv};
use crate::study::Plan;
use crate::values::{Amount, Length};

table! {
    /// A plan, with each list as words.
    SavedPlan in "figures.csv" {
        name: String,
        show: String,
        against: String,
        log: String,
        methods: String,
        n: String,
        level: Option<f64>,
        width: Option<f64>,
        font_size: Option<f64>,
    }
}

pub(super) fn plans_to_csv(plans: &[Plan]) -> CsvText {
    fn words(items: &[impl ToString]) -> String {
        items.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    }
    let saved = |plan: &Plan| SavedPlan {
        name: plan.name.clone(),
        show: words(&plan.show),
        against: plan.against.to_string(),
        log: words(&plan.log),
        methods: words(&plan.methods),
        n: words(plan.n.as_slice()),
        level: plan.level,
        width: plan.width.map(|width| width.0),
        font_size: plan.font_size.map(|size| size.0),
    };
    to_csv(&plans.iter().map(saved).collect::<Vec<_>>())
}

/// None if the folder holds no study.
pub fn read_plans(folder: &Path) -> Result<Vec<Plan>> {
    fn words<T: std::str::FromStr>(text: &str) -> Result<Vec<T>> {
        let word = |word: &str| word.parse().ok().with_context(|| format!("unknown word {word:?}"));
        text.split_whitespace().map(word).collect()
    }
    let plan = |saved: SavedPlan| {
        let plan = Plan {
            name: saved.name,
            show: words(&saved.show)?,
            against: saved.against.parse()?,
            log: words(&saved.log)?,
            methods: words(&saved.methods)?,
            n: words(&saved.n)?.pop(),
            level: saved.level,
            width: saved.width.map(Length),
            font_size: saved.font_size.map(Amount),
        };
        plan.check().map(|()| plan).map_err(|mistake| anyhow!(mistake))
    };
    let path = folder.join(SavedPlan::FILE);
    let saved = if path.exists() { read(folder)? } else { Vec::new() };
    saved.into_iter().map(plan).collect::<Result<_>>().with_context(|| path.display().to_string())
}
