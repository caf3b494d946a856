//! Why a threshold is unbounded, in the terms of the user's table, and what would help.

use anyhow::Result;
use lscover::ranking::Unbounded;
use ndarray::{Array1, Axis};

use crate::model::Fitted;
use crate::report::{counted, list};

/// This many of the observations are enough to find the column behind their leverage.
const EXAMINED: usize = 200;

pub fn unbounded(fitted: &Fitted, reason: &Unbounded) -> Result<String> {
    let (count, unit) = (fitted.observations(), fitted.unit());
    let Unbounded::HighLeverage { observations, allowed } = reason else {
        return Ok(format!("{reason}. {}", supported(count, count, unit)));
    };
    let (names, parts) = examine(fitted, &observations[..observations.len().min(EXAMINED)])?;
    let who = match names.as_slice() {
        [only] => format!("{unit} {only} has"),
        _ if observations.len() <= 10 => format!("{unit}s {} have", list(names)),
        _ => format!(
            "{} ({}…) have",
            counted(observations.len(), unit),
            list(names.into_iter().take(10))
        ),
    };
    let limit = format!(
        "too much leverage for the {} bound, and this level can leave out only {allowed}",
        fitted.bound
    );
    let supported = supported(count - observations.len(), count, unit);
    Ok(format!("{who} {limit}. {}. {supported}", culprit(fitted, &parts)))
}

/// The names of some observations, and what each design column adds to their leverage.
fn examine(fitted: &Fitted, observations: &[usize]) -> Result<(Vec<String>, Array1<f64>)> {
    let dataset = &fitted.dataset;
    let parts = |rows| -> Result<_> { Ok(fitted.fit.whiten(&rows)?.pow2().sum_axis(Axis(0))) };
    if dataset.groups().is_none() {
        let batch = dataset.batch(observations.iter().map(|&row| row..row + 1))?;
        let names = (0..batch.len()).map(|row| batch.row_number(row).to_string());
        return Ok((names.collect(), parts(batch.rows()?)?));
    }
    let batch = dataset.all()?;
    let blocks = batch.blocks()?;
    let name = |&block: &usize| {
        format!("{:?}", dataset.group_label(batch.group(blocks.members(block)[0])))
    };
    let members: Vec<usize> =
        observations.iter().flat_map(|&block| blocks.members(block)).copied().collect();
    Ok((observations.iter().map(name).collect(), parts(blocks.rows().select(&members).view()?)?))
}

fn culprit(fitted: &Fitted, parts: &Array1<f64>) -> String {
    let features: Vec<_> = fitted.dataset.features().collect();
    let mut shares = vec![0.0; features.len()];
    for (term, part) in
        fitted.dataset.terms().iter().zip(parts.iter().skip(usize::from(fitted.model.intercept)))
    {
        shares[term.feature] += part / parts.sum();
    }
    match features.into_iter().zip(shares).max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some(((name, levels), share)) if share >= 0.4 => {
            let (kind, cure) = match levels {
                Some(_) => ("an id, or rare categories", "merge its rare categories"),
                None => ("values far from the rest", "transform it"),
            };
            format!(
                "Column {name:?} ({kind}) carries {:.0}% of that leverage: leave it out with --ignore, or {cure}",
                100.0 * share
            )
        }
        _ => format!(
            "No one column carries it: more {}s, fewer columns or --ridge would help",
            fitted.unit()
        ),
    }
}

/// The highest level that `finite` finite inflated costs among `count` support, rounded down.
fn supported(finite: usize, count: usize, unit: &str) -> String {
    let scale = 10_u128.pow((count + 1).ilog10() + 2);
    let level = (finite as u128 * scale / (count as u128 + 1)) as f64 / scale as f64;
    match finite {
        0 => "No level has a finite threshold".into(),
        _ => format!("The most that {} can support here is --level {level}", counted(count, unit)),
    }
}
