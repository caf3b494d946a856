//! The steps of a fit on a cluster. Their small results travel, and merge, as bytes.

use lscover::predictor::cluster::{Evidence, Part, Sketch, Windows};
use lscover::{Level, Predictor, Rows, Settings, Side};
use lscover_model::cluster::{Piece, Ranges};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::arrays::Arrays;
use crate::bytes::{decode, encode};
use crate::failure::{Failure, Result};
use crate::frame::Columns;
use crate::model::{Engine, Model};
use crate::options::{Keywords, levels, settings};
use crate::threads::run;

/// The rows of one partition.
#[derive(FromPyObject)]
#[allow(clippy::large_enum_variant, reason = "there is one a task")]
pub enum Partition {
    /// With the intercept, the ridge and the bound, and the number of earlier rows.
    Arrays(Arrays, (bool, f64, String), usize),
    /// With the blueprint, and its share of the pilot.
    Table(Keywords, Columns, Vec<u8>, Vec<u8>),
}

trait Message: Serialize + DeserializeOwned + Send + 'static {
    fn merged(self, other: Self) -> lscover::Result<Self>;
}

impl Message for Part {
    fn merged(self, other: Self) -> lscover::Result<Self> {
        self.merge(other)
    }
}

impl Message for (Part, Ranges) {
    fn merged(self, other: Self) -> lscover::Result<Self> {
        Ok((self.0.merge(other.0)?, self.1.merge(other.1)))
    }
}

/// One for each level.
impl Message for Vec<Sketch> {
    fn merged(self, other: Self) -> lscover::Result<Self> {
        self.into_iter().zip(other).map(|(own, other)| own.merge(other)).collect()
    }
}

impl Message for Vec<Evidence> {
    fn merged(self, other: Self) -> lscover::Result<Self> {
        self.into_iter().zip(other).map(|(own, other)| own.merge(other)).collect()
    }
}

impl Partition {
    /// `step` is given rows, their settings and the number of observations before them.
    fn message<T: Message>(
        self,
        step: impl Fn(&Rows<'_>, Settings, usize) -> lscover::Result<T>,
    ) -> Result<(T, Ranges)> {
        match self {
            Self::Arrays(arrays, (intercept, ridge, bound), first) => Ok((
                step(&arrays.rows()?, settings(intercept, ridge, &bound)?, first)?,
                Ranges::default(),
            )),
            Self::Table(keywords, columns, blueprint, share) => {
                let ((plan, table), mut all) = (keywords.plan(&columns.0)?, None::<T>);
                let take = |Piece { rows, settings, first }| {
                    let own = step(&rows.view()?, settings, first)?;
                    all = Some(match all.take() {
                        Some(earlier) => earlier.merged(own)?,
                        None => own,
                    });
                    Ok(())
                };
                let ranges =
                    plan.for_each_piece(table, &decode(&blueprint)?, &decode(&share)?, take)?;
                Ok((all.expect("there is at least one piece"), ranges))
            }
        }
    }
}

/// `place` words the place of a bad cell in arrays.
#[pyfunction]
pub fn factor(partition: Partition, place: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    let job = move || encode(&partition.message(|rows, settings, _| Part::of(rows, &settings))?);
    run(place.py(), false, job).map_err(|failure| failure.at(place))
}

/// `predictor` is as [`ship`] gives it.
#[pyfunction]
pub fn sketch(
    py: Python<'_>,
    partition: Partition,
    predictor: Vec<u8>,
    asked: Vec<String>,
    side: &str,
) -> Result<Vec<u8>> {
    let (levels, side) = (levels(&asked)?, side.parse::<Side>()?);
    run(py, false, move || {
        let predictor = Predictor::load(decode(&predictor)?)?;
        let step = |rows: &Rows<'_>, settings: Settings, _| {
            let scored = predictor.score_part(rows, settings.pilot)?;
            let sketch = |&level: &Level| Sketch::of(&predictor, &scored, level, Some(side));
            levels.iter().map(sketch).collect::<lscover::Result<Vec<_>>>()
        };
        encode(&partition.message(step)?.0)
    })
}

#[pyfunction]
pub fn evidence(
    py: Python<'_>,
    partition: Partition,
    predictor: Vec<u8>,
    windows: Vec<u8>,
) -> Result<Vec<u8>> {
    run(py, false, move || {
        let (predictor, windows) =
            (Predictor::load(decode(&predictor)?)?, decode::<Vec<Windows>>(&windows)?);
        let step = |rows: &Rows<'_>, settings: Settings, first| {
            let scored = predictor.score_part(rows, settings.pilot)?;
            let evidence = |windows| Evidence::of(&predictor, &scored, rows, windows, first);
            windows.iter().map(evidence).collect::<lscover::Result<Vec<_>>>()
        };
        encode(&partition.message(step)?.0)
    })
}

/// Merges what one `step` gave on several partitions, in their order.
#[pyfunction]
pub fn merge(py: Python<'_>, step: String, messages: Vec<Vec<u8>>) -> Result<Vec<u8>> {
    fn all<T: Message>(messages: &[Vec<u8>]) -> Result<Vec<u8>> {
        let each = messages.iter().map(|message| decode::<T>(message));
        let merged = each.reduce(|earlier, later| Ok(earlier?.merged(later?)?));
        encode(&merged.ok_or(lscover::Error::NoObservations)??)
    }
    run(py, false, move || match &step[..] {
        "factor" => all::<(Part, Ranges)>(&messages),
        "sketch" => all::<Vec<Sketch>>(&messages),
        "evidence" => all::<Vec<Evidence>>(&messages),
        _ => Err(Failure::Other(format!("unknown step {step:?}"))),
    })
}

/// The model of the merged factors of arrays.
#[pyfunction]
pub fn solve(
    py: Python<'_>,
    factor: Vec<u8>,
    intercept: bool,
    ridge: f64,
    bound: &str,
) -> Result<Model> {
    let settings = settings(intercept, ridge, bound)?;
    run(py, false, move || {
        let (part, _): (Part, Ranges) = decode(&factor)?;
        Ok(Engine::Arrays(Box::new(part.solve(settings)?), None).into())
    })
}

/// All that a worker needs of the model.
#[pyfunction]
pub fn ship(py: Python<'_>, model: &Model) -> Result<Vec<u8>> {
    model.work(py, |engine| encode(&engine.predictor().save(&[], &[])?))
}

#[pyfunction]
pub fn windows(py: Python<'_>, model: &Model, sketches: Vec<u8>) -> Result<Vec<u8>> {
    model.work(py, move |engine| {
        let sketches = decode::<Vec<Sketch>>(&sketches)?;
        let windows = sketches.iter().map(|sketch| sketch.windows(engine.predictor()));
        encode(&windows.collect::<lscover::Result<Vec<_>>>()?)
    })
}

#[pyfunction]
pub fn accept(py: Python<'_>, model: &Model, evidence: Vec<u8>) -> Result<()> {
    model.work(py, move |engine| {
        let mut each = decode::<Vec<Evidence>>(&evidence)?.into_iter();
        Ok(each.try_for_each(|evidence| engine.predictor().accept(evidence))?)
    })
}
