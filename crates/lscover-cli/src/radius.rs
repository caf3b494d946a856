//! Predictions for several responses or for groups, which get a radius from the threshold.

use anyhow::Result;
use lscover::Threshold;
use lscover::interval::WholeLine;
use lscover::ranking::Ranking;
use lscover_table::{CsvText, NewBatch, NewData};

use crate::model::Fitted;

pub struct Radius<'a> {
    pub fitted: &'a Fitted,
    pub new: &'a NewData,
    pub threshold: Threshold,
    /// Present if the new rows have responses.
    pub ranking: Option<Ranking>,
}

impl Radius<'_> {
    pub fn header(&self) -> CsvText {
        let mut names: Vec<String> =
            self.fitted.dataset.group().map(|_| "group".into()).into_iter().collect();
        match self.fitted.dataset.responses().as_slice() {
            [_] => names.extend(["prediction", "lower", "upper"].map(String::from)),
            several => names.extend(
                several.iter().map(|name| format!("prediction_{name}")).chain(["radius".into()]),
            ),
        }
        names.push("threshold".into());
        names.extend(self.ranking.iter().flat_map(|_| ["cost", "p_value"].map(String::from)));
        CsvText::with_header(names.into_iter().chain(["note".into()]))
    }

    /// With groups, `new` must be the whole file.
    pub fn rows(&self, new: &NewBatch) -> Result<CsvText> {
        let (fit, rows) = (&self.fitted.fit, new.batch.rows()?);
        let (predictions, spanned) = (fit.predict(rows.x())?, fit.spans(rows.x())?);
        let costs = self.costs(new, &spanned)?;
        let radii = fit.radii(&rows, self.threshold.value())?;
        let mut text = CsvText::default();
        for row in 0..rows.len() {
            let group = self.new.group(new.batch.group(row));
            if self.fitted.dataset.group().is_some() {
                text.text(group.map_or("", |(label, _)| label));
            }
            let obstacle = match &new.obstacles[row] {
                Some(obstacle) => Some(obstacle.to_string()),
                None => (!spanned[row]).then(|| WholeLine::OutsideSpan.to_string()),
            };
            let radius = if obstacle.is_some() { f64::INFINITY } else { radii[row] };
            for &prediction in predictions.row(row) {
                text.number(obstacle.is_none().then_some(prediction));
            }
            match predictions.ncols() {
                1 => text
                    .number(predictions[(row, 0)] - radius)
                    .number(predictions[(row, 0)] + radius),
                _ => text.number(radius),
            };
            text.number(self.threshold.value());
            if let Some(ranking) = &self.ranking {
                text.number(costs[row])
                    .number(costs[row].map(|cost| ranking.p_value(cost)).transpose()?);
            }
            let note = match group {
                _ if self.threshold.unbounded().is_some() => "the threshold is unbounded".into(),
                Some((_, true)) => {
                    "a fitted group has this label; the guarantee is for new groups".into()
                }
                _ if rows.weight(row) == 0.0 => WholeLine::ZeroWeight.to_string(),
                _ => String::new(),
            };
            text.text(&obstacle.unwrap_or(note)).end_row();
        }
        Ok(text)
    }

    /// The cost of each row's observation. As in the fit, a group's leaves out incomplete rows; it
    /// has none if a complete row has no prediction.
    fn costs(&self, new: &NewBatch, spanned: &[bool]) -> Result<Vec<Option<f64>>> {
        let own = self.fitted.fit.costs(&new.batch.rows()?)?;
        let is_complete = |row: &usize| {
            new.has_response[*row]
                && !matches!(new.obstacles[*row], Some(lscover_table::Obstacle::Missing { .. }))
        };
        let cost = |members: &[usize]| -> Option<f64> {
            let mut complete = members.iter().copied().filter(is_complete).peekable();
            complete.peek()?;
            complete
                .map(|row| (new.obstacles[row].is_none() && spanned[row]).then_some(own[row]))
                .sum()
        };
        if self.fitted.dataset.group().is_none() {
            return Ok((0..own.len()).map(|row| cost(&[row])).collect());
        }
        let (blocks, mut costs) = (new.batch.blocks()?, vec![None; own.len()]);
        for members in (0..blocks.len()).map(|block| blocks.members(block)) {
            let total = cost(members);
            members.iter().for_each(|&row| costs[row] = total);
        }
        Ok(costs)
    }
}
