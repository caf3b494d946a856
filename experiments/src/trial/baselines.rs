//! The intervals and bands that lscover is compared with.

use anyhow::Result;
use lscover::Level;
use lscover_baselines::{Bandwidth, KernelBand, Validity, gaussian_intervals, jackknife_plus};

use super::data_set::DataSet;
use super::outcome::Outcome;

impl DataSet<'_> {
    pub(super) fn gaussian(&self, level: Level) -> Result<Outcome> {
        let ends = gaussian_intervals(self.fit, &self.fitted.rows, &self.fresh.rows, level)?;
        Ok(self.of_intervals(level, &ends))
    }

    pub(super) fn jackknife_plus(&self, level: Level) -> Result<Outcome> {
        let ends = jackknife_plus(self.fit, &self.fitted.rows, &self.fresh.rows, level)?;
        Ok(self.of_intervals(level, &ends))
    }

    pub(super) fn band(
        &self,
        validity: Validity,
        width: Option<f64>,
        level: Level,
    ) -> Result<Outcome> {
        let (x, y) = (self.fitted.rows.x(), self.fitted.rows.y());
        let (kernel, bandwidth) = (self.cell.study.kernel.into(), width.map(Bandwidth::Scalar));
        let band =
            KernelBand::new(x, y.column(0), kernel, bandwidth, level, validity, self.seed())?;
        let slices = band.slices(self.fresh.rows.x())?;
        let answers: Vec<_> =
            slices.iter().enumerate().map(|(row, pieces)| self.answer(row, pieces)).collect();
        Ok(self.of_answers(level, &answers))
    }
}
