//! One kind of answer at a time, as plain numbers, for a program to go on with.

use lscover::{Level, Predictor, Rows, Side};
use ndarray::{Array2, Array3, Axis};

use super::new_rows::{NewBatch, NewRows};
use super::rows::Question;
use super::sheet::Answers;
use crate::{Error, Result};

impl NewRows<'_> {
    /// All the answers, as one table.
    pub fn answers(&self, question: &Question) -> Result<Answers> {
        let mut all = Answers::default();
        let take = |part| {
            all.append(part);
            Ok::<(), Error>(())
        };
        self.answer(question, |part| part, take)?;
        Ok(all)
    }

    /// One row for each new row, and one column for each response. NaN where a feature is missing,
    /// or the fitted rows leave the prediction open.
    pub fn predictions(&self) -> Result<Array2<f64>> {
        let (design, predictor) = (&self.fitted.design, &self.fitted.predictor);
        let values = self.gather(false, |batch| {
            let rows = batch.rows.view()?;
            let mut values = predictor.predictions(&rows)?;
            for (response, mut column) in values.columns_mut().into_iter().enumerate() {
                column.mapv_inplace(design.original_units(response));
            }
            for row in (0..rows.len()).filter(|&row| self.lacks(batch, row).is_some()) {
                values.row_mut(row).fill(f64::NAN);
            }
            Ok(values.into_iter().collect())
        })?;
        Ok(Array2::from_shape_vec((self.len(), design.responses.len()), values)
            .expect("whole rows"))
    }

    /// For each row and response, the lower and the upper end.
    pub fn ends(&self, level: Level, side: Side) -> Result<Array3<f64>> {
        let ends = self.gather(false, |batch| {
            let intervals = self.intervals(batch, &self.usable(batch), level, side)?;
            Ok(intervals.iter().flat_map(|ends| [ends.lower, ends.upper]).collect())
        })?;
        let shape = (self.len(), self.fitted.design.responses.len(), 2);
        Ok(Array3::from_shape_vec(shape, ends).expect("whole rows"))
    }

    /// The threshold as a distance from each row's prediction. Fails for a mapped response.
    pub fn radii(&self, level: Level) -> Result<Vec<f64>> {
        let design = &self.fitted.design;
        if (0..design.responses.len()).any(|response| design.is_transformed(response)) {
            let advice = "a function of the response is fitted, so a radius is not in its units; \
                          ask for intervals";
            return Err(Error::Options(advice.into()));
        }
        self.gather(false, |batch| {
            let radii = self.fitted.predictor.radii(&batch.rows.view()?, level)?;
            let radius = |(radius, is_usable)| if is_usable { radius } else { f64::INFINITY };
            Ok(radii.into_iter().zip(self.usable(batch)).map(radius).collect())
        })
    }

    /// As [`Predictor::p_values`], and NaN for an observation with no complete row.
    pub fn p_values(&self, side: Side) -> Result<Vec<f64>> {
        self.of_observations(f64::NAN, |predictor, rows| predictor.p_values(rows, side))
    }

    /// As [`Predictor::costs`], and NaN for an observation with no complete row.
    pub fn costs(&self) -> Result<Vec<f64>> {
        self.of_observations(f64::NAN, |predictor, rows| predictor.costs(rows))
    }

    /// As [`Predictor::distribution`], and NaN for an incomplete row.
    pub fn distribution(&self) -> Result<Vec<[f64; 2]>> {
        self.of_observations([f64::NAN; 2], |predictor, rows| predictor.distribution(rows))
    }

    pub(crate) fn usable(&self, batch: &NewBatch) -> Vec<bool> {
        (0..batch.span.len()).map(|row| self.lacks(batch, row).is_none()).collect()
    }

    fn gather<T>(
        &self,
        with_p_values: bool,
        work: impl Fn(&NewBatch) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let (size, mut all) = (self.batch_rows(with_p_values), Vec::new());
        for start in (0..self.len().max(1)).step_by(size) {
            all.extend(work(&self.batch(start..self.len().min(start + size))?)?);
        }
        Ok(all)
    }

    /// A value for each row or, where whole groups are ranked, for each in order of first appearance.
    fn of_observations<T: Copy>(
        &self,
        absent: T,
        measure: impl Fn(&Predictor<'_>, &Rows<'_>) -> lscover::Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let predictor = &self.fitted.predictor;
        if !self.has_responses() {
            let needed = self.fitted.responses().join(", ");
            return Err(Error::Options(format!("for this the new rows must hold {needed}")));
        }
        if predictor.ranks_groups() && !self.has_groups() {
            return Err(lscover::Error::Lacking { input: lscover::error::Input::Groups }.into());
        }
        self.gather(true, |batch| {
            let codes = batch.rows.groups.as_ref().filter(|_| predictor.ranks_groups());
            let key = |row: usize| codes.map_or(row, |codes| codes[row] as usize);
            let complete = self.complete(batch);
            let values = measure(predictor, &batch.rows.view()?.select(&complete).view()?)?;
            let measured: indexmap::IndexSet<usize> = complete.into_iter().map(key).collect();
            let all: indexmap::IndexSet<usize> =
                (0..batch.cells.len_of(Axis(0))).map(key).collect();
            Ok(all
                .iter()
                .map(|key| measured.get_index_of(key).map_or(absent, |at| values[at]))
                .collect())
        })
    }
}
