//! What a figure of a model shows: its intervals beside the data, and the effect of a column.

use lscover::data::Source;
use ndarray::{Array1, Array2, Axis};

use crate::data::schema::Variable;
use crate::fit::fitted::Fitted;
use crate::fit::observations::locate;
use crate::{Error, Result};

const SHOWN_ROWS: usize = 1000;
/// The rows over which a level's effect is averaged.
const AVERAGED_ROWS: usize = 100;
/// The values at which a number's effect is taken.
const STEPS: usize = 25;
const MOST_LEVELS: usize = 10;

/// A fitted row, and the interval that a new row like it gets.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// The prediction.
    pub prediction: f64,
    /// The lower and the upper end.
    pub ends: (f64, f64),
    /// The response.
    pub response: f64,
}

/// How a typical prediction moves with one column. For a number it is the accumulated local effect
/// (Apley and Zhu, 2020): rows are moved only a little, so related columns stay in step.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The column.
    pub column: String,
    /// For a category, the label of the values 0, 1, 2…
    pub labels: Vec<String>,
    /// Each value, and the typical prediction at it.
    pub curve: Vec<(f64, f64)>,
}

impl Fitted {
    /// Up to `count` records, evenly spread over those that no pilot holds.
    fn spread_records(&self, count: usize) -> Result<Vec<usize>> {
        let rows = self.table()?.account.rows;
        let pilot = self.predictor.settings().pilot.as_ref().filter(|_| self.group().is_none());
        let others = (0..rows).filter(|&row| pilot.is_none_or(|pilot| !pilot.contains(row)));
        Ok(others
            .step_by((rows - pilot.map_or(0, |pilot| pilot.len())).div_ceil(count).max(1))
            .collect())
    }

    /// Some of the ranked rows, in their first response.
    pub fn examples(&self) -> Result<Vec<Example>> {
        let rows = self.table()?.observations.fetch(&self.spread_records(SHOWN_ROWS)?)?;
        let intervals = self.predictor.intervals(&rows.view()?, self.levels[0], self.side)?;
        let back = self.design.original_units(0);
        let example = |(interval, &z): (&lscover::Interval, &f64)| Example {
            prediction: back(interval.prediction),
            ends: (back(interval.lower), back(interval.upper)),
            response: back(z),
        };
        Ok(intervals.iter().step_by(rows.y.ncols()).zip(rows.y.column(0)).map(example).collect())
    }

    /// The effects of the `count` columns that have the most of `importance`, a learnt summary's.
    pub fn effects(&self, importance: &[f64], count: usize) -> Result<Vec<Effect>> {
        let (design, records) = (&self.design, &self.table()?.observations.records);
        let mut ranked: Vec<_> =
            design.factors.iter().zip(importance).filter(|(_, share)| **share > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        let variables: indexmap::IndexSet<usize> =
            ranked.iter().flat_map(|(f, _)| f.expression.variables()).collect();
        let shown = self.spread_records(SHOWN_ROWS)?;
        let (cells, back) = (records.fetch(&shown)?, design.original_units(0));
        // The mean prediction of some of those rows, with a column set to one value or left alone.
        let mean = |rows: &[usize], set: Option<(usize, f64)>| {
            let mut cells = cells.select(Axis(0), rows);
            set.inspect(|&(variable, value)| cells.column_mut(variable).fill(value));
            let rows = design.rows(cells, None).map_err(locate(records, |row| shown[rows[row]]))?;
            let predictions = self.predictor.least_squares().predict_rows(&rows.view()?)?;
            Ok::<_, Error>(predictions.column(0).mean().unwrap_or(0.0))
        };
        let all = Vec::from_iter(0..shown.len());
        let few: Vec<usize> =
            all.iter().copied().step_by(all.len().div_ceil(AVERAGED_ROWS).max(1)).collect();
        let overall = mean(&all, None)?;
        let accumulated = |variable: usize, values: &[f64]| {
            let mut sums = vec![0.0];
            for (step, pair) in values.windows(2).enumerate() {
                let is_near = |&row: &usize| (pair[0]..=pair[1]).contains(&cells[(row, variable)]);
                let near: Vec<usize> =
                    all.iter().copied().filter(is_near).take(AVERAGED_ROWS).collect();
                let at = |value| mean(&near, Some((variable, value)));
                sums.push(sums[step] + at(pair[1])? - at(pair[0])?);
            }
            // Over the rows, each at the value next below its own, the curve averages as they do.
            let known = cells.column(variable).into_iter().filter(|cell| !cell.is_nan());
            let place =
                |cell: &f64| values.partition_point(|value| value <= cell).saturating_sub(1);
            let heights = Array1::from_iter(known.map(|cell| sums[place(cell)]));
            let shift = overall - heights.mean().unwrap_or(0.0);
            Ok(values.iter().zip(sums).map(|(&value, sum)| (value, back(sum + shift))).collect())
        };
        let effect = |variable: usize| {
            let Variable { name, levels, .. } = &design.schema.variables[variable];
            let (values, labels) = grid(&cells, variable, levels.as_deref());
            let of_level = |(place, &code): (usize, &f64)| {
                Ok((place as f64, back(mean(&few, Some((variable, code)))?)))
            };
            let curve: Result<_> = match levels {
                Some(_) => values.iter().enumerate().map(of_level).collect(),
                None => accumulated(variable, &values),
            };
            Ok(Effect { column: name.clone(), labels, curve: curve? })
        };
        let is_shown = |own: &Result<Effect>| !own.as_ref().is_ok_and(|own| own.curve.len() < 2);
        variables.into_iter().map(effect).filter(is_shown).take(count).collect()
    }
}

/// Quantiles of a number; or the commonest levels of a category, with their labels.
fn grid(
    cells: &Array2<f64>,
    variable: usize,
    levels: Option<&[String]>,
) -> (Vec<f64>, Vec<String>) {
    let is_known = |cell: &f64| !cell.is_nan() && (levels.is_none() || *cell >= 0.0);
    let mut known: Vec<f64> = cells.column(variable).iter().copied().filter(is_known).collect();
    known.sort_unstable_by(f64::total_cmp);
    let Some(levels) = levels else {
        let mut values: Vec<f64> = (0..STEPS)
            .filter_map(|step| known.get(known.len() * (2 * step + 1) / (2 * STEPS)).copied())
            .collect();
        values.dedup();
        return (values, Vec::new());
    };
    let mut runs: Vec<&[f64]> = known.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    runs.iter().take(MOST_LEVELS).map(|run| (run[0], levels[run[0] as usize].clone())).unzip()
}
