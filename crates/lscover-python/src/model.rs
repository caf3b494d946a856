//! A fitted model, of arrays or of a table, and what it says of itself.

use std::sync::{Arc, Mutex, PoisonError};

use lscover::{Error, Level, Predictor, Side};
use lscover_columns::Frame;
use lscover_model::Fitted;
use numpy::{IntoPyArray, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{Arrays, Held, Matrix, Vector};
use crate::failure::{Failure, Result};
use crate::threads::{is_brief, run};

/// How many of the latest questions are known to be prepared.
const REMEMBERED: usize = 16;

pub enum Engine {
    /// With the fitted rows, unless it came from a cluster or a pickle that has none.
    Arrays(Box<Predictor<'static>>, Option<Arc<Arrays>>),
    /// With the fitted table, unless it came from a file or a cluster.
    Table(Box<Fitted>, Option<Frame>),
}

impl Engine {
    pub fn predictor(&self) -> &Predictor<'static> {
        match self {
            Self::Arrays(predictor, _) => predictor,
            Self::Table(fitted, _) => fitted.predictor(),
        }
    }

    pub fn fitted(&self) -> Result<&Fitted> {
        match self {
            Self::Table(fitted, _) => Ok(fitted),
            Self::Arrays(..) => Err(Error::NoRows { what: "reports and tables" }.into()),
        }
    }
}

/// A question whose first answer takes a pass over the fitted rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Asked {
    Nothing,
    Thresholds(Level),
    Ends(Level, Side),
    PValues(Side),
    Distribution,
    CostPValues,
}

#[pyclass(frozen, module = "lscover._native")]
pub struct Model {
    pub engine: Arc<Engine>,
    prepared: Mutex<Vec<Asked>>,
}

impl From<Engine> for Model {
    fn from(engine: Engine) -> Self {
        Self { engine: Arc::new(engine), prepared: Mutex::default() }
    }
}

impl Model {
    /// Runs a job on this thread if its own part `is_small`, and what is `asked` needs no long pass.
    pub fn ask<T: Send + 'static>(
        &self,
        py: Python<'_>,
        asked: Asked,
        is_small: bool,
        job: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (engine, predictor) = (self.engine.clone(), self.engine.predictor());
        let prepared = || self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        let width = predictor.least_squares().coefficients().nrows();
        let is_ready = asked == Asked::Nothing
            || is_brief(predictor.census().rows, width)
            || prepared().contains(&asked);
        // A table's rows are made on all threads, however few they are.
        let is_arrays = matches!(*engine, Engine::Arrays(..));
        let answer = run(py, is_small && is_ready && is_arrays, move || job(&engine))?;
        if !is_ready {
            let mut prepared = prepared();
            prepared.insert(0, asked);
            prepared.truncate(REMEMBERED);
        }
        Ok(answer)
    }

    /// Runs a job that may be long.
    pub fn work<T: Send + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.ask(py, Asked::Nothing, false, job)
    }
}

/// The columns of a table that a model reads, by the part that they play.
#[derive(IntoPyObject)]
struct Roles<'a> {
    features: Vec<&'a str>,
    responses: Vec<&'a str>,
    weight: Option<&'a str>,
    group: Option<&'a str>,
    by: Option<&'a str>,
}

#[pymethods]
impl Model {
    fn roles(&self) -> Result<Roles<'_>> {
        let fitted = self.engine.fitted()?;
        let (features, responses) = (fitted.features(), fitted.responses());
        Ok(Roles {
            features,
            responses,
            weight: fitted.weight(),
            group: fitted.group(),
            by: fitted.by(),
        })
    }

    /// The levels and the side that a table was fitted, or saved, for.
    fn question(&self) -> Result<(Vec<String>, String)> {
        let fitted = self.engine.fitted()?;
        Ok((fitted.levels().iter().map(Level::to_string).collect(), fitted.side().to_string()))
    }

    fn segments(&self) -> Vec<&str> {
        self.engine.fitted().map(Fitted::segments).unwrap_or_default()
    }

    fn terms(&self) -> Result<Vec<String>> {
        Ok(self.engine.fitted()?.terms())
    }

    fn is_learned(&self) -> bool {
        self.engine.fitted().is_ok_and(Fitted::is_learned)
    }

    fn coefficients<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        match &*self.engine {
            Engine::Arrays(predictor, _) => {
                predictor.least_squares().coefficients().t().to_pyarray(py)
            }
            Engine::Table(fitted, _) => fitted.coefficients().t().to_pyarray(py),
        }
    }

    fn intercepts<'py>(&self, py: Python<'py>) -> Vector<'py> {
        match &*self.engine {
            Engine::Arrays(predictor, _) => predictor.least_squares().intercepts().to_pyarray(py),
            Engine::Table(fitted, _) => fitted.intercepts().to_pyarray(py),
        }
    }

    fn rank(&self) -> usize {
        self.engine.predictor().least_squares().rank()
    }

    /// The terms of a table by name, and the columns of arrays by position.
    fn aliased<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match &*self.engine {
            Engine::Arrays(predictor, _) => predictor.least_squares().aliased().into_pyobject(py),
            Engine::Table(fitted, _) => fitted.aliased().into_pyobject(py),
        }
    }

    fn observations(&self) -> usize {
        self.engine.predictor().census().observations
    }

    fn bound(&self) -> Option<&'static str> {
        let predictor = self.engine.predictor();
        let settings = predictor.settings();
        (!settings.holds_out()).then(|| settings.bound(predictor.census().grouped).name())
    }

    /// `k` and `n`: the threshold is the `k`-th smallest of `n` scores.
    fn order(&self, level: &str) -> Result<(usize, usize)> {
        let predictor = self.whole()?;
        Ok((predictor.orders(level.parse()?)?[0], predictor.census().ranked[0]))
    }

    fn threshold(&self, py: Python<'_>, level: &str) -> Result<f64> {
        let level = level.parse()?;
        self.ask(py, Asked::Thresholds(level), true, move |engine| {
            Ok(engine.predictor().threshold(level)?.value())
        })
    }

    /// Each segment's threshold, and why it is unbounded if it is.
    fn thresholds(&self, py: Python<'_>, level: &str) -> Result<Vec<(f64, Option<String>)>> {
        let level = level.parse()?;
        self.ask(py, Asked::Thresholds(level), true, move |engine| {
            let explain = |(segment, threshold): (u32, lscover::Threshold)| {
                let reason = match engine {
                    Engine::Table(fitted, Some(_)) => {
                        fitted.why_unbounded(level, segment, &threshold)?
                    }
                    _ => threshold.unbounded().map(ToString::to_string),
                };
                Ok((threshold.value(), reason))
            };
            (0..).zip(engine.predictor().thresholds(level)?).map(explain).collect()
        })
    }

    /// The `costs`, the `leverages`, or else the inflated costs, which are NaN where they are not ranked.
    fn scores<'py>(&self, py: Python<'py>, which: String) -> Result<Vector<'py>> {
        let scores = self.work(py, move |engine| {
            let scored = engine.predictor().scores()?;
            let if_ranked = |i| scored.segment(i).map_or(f64::NAN, |_| scored.inflated_costs()[i]);
            Ok(match &which[..] {
                "costs" => scored.costs(),
                "leverages" => scored.leverages().to_vec(),
                _ => (0..scored.len()).map(if_ranked).collect(),
            })
        });
        Ok(scores?.into_pyarray(py))
    }

    fn cost_p_values<'py>(
        &self,
        py: Python<'py>,
        costs: Held<lscover::ndarray::Ix1>,
    ) -> Result<Vector<'py>> {
        self.whole()?;
        let p_values =
            self.ask(py, Asked::CostPValues, is_brief(costs.view().len(), 1), move |engine| {
                let p_value = |&cost| Ok(engine.predictor().p_value_of_cost(cost, 0)?);
                costs.view().iter().map(p_value).collect::<Result<Vec<_>>>()
            });
        Ok(p_values?.into_pyarray(py))
    }

    /// The columns, and the rows, that were left out though nobody asked.
    fn omissions(&self) -> Result<[String; 2]> {
        Ok(self.engine.fitted()?.omissions()?)
    }

    fn summary(&self, py: Python<'_>) -> Result<String> {
        self.work(py, |engine| Ok(engine.fitted()?.summary()?))
    }

    /// The bytes of the command's file. Without its rows a model has only its own side to give.
    fn file(&self, py: Python<'_>) -> Result<Vec<u8>> {
        self.work(py, |engine| {
            let fitted = engine.fitted()?;
            let sides = if fitted.predictor().has_rows() {
                fitted.usual_sides()
            } else {
                vec![fitted.side()]
            };
            Ok(fitted.save(fitted.levels(), &sides, &fitted.summary()?)?)
        })
    }

    /// What a pickle holds of the model, beside its rows: the thresholds, and the ends on any `side`.
    fn state(&self, py: Python<'_>, levels: Vec<String>, side: Option<&str>) -> Result<Vec<u8>> {
        let levels = crate::options::levels(&levels)?;
        let side: Option<Side> = side.map(str::parse).transpose()?;
        self.work(py, move |engine| match engine {
            Engine::Table(fitted, _) => Ok(fitted.save(&levels, side.as_slice(), "")?),
            Engine::Arrays(predictor, _) => {
                crate::bytes::encode(&predictor.save(&levels, side.as_slice())?)
            }
        })
    }

    /// The fitted table, if it holds one.
    fn table<'py>(&self, py: Python<'py>) -> Option<crate::frame::LaidOutFrame<'py>> {
        let Engine::Table(_, Some(frame)) = &*self.engine else { return None };
        Some(crate::frame::lay_out(py, frame))
    }

    /// Fails if the caller's arrays are no longer those that were fitted.
    fn check_rows(&self, py: Python<'_>) -> Result<()> {
        self.work(py, |engine| {
            if let Engine::Arrays(predictor, Some(rows)) = engine {
                let attached = Predictor::load(predictor.save(&[], &[])?)?.attach(&**rows);
                attached.or(Err(Error::RowsChanged))?;
            }
            Ok(())
        })
    }
}

impl Model {
    /// The predictor, unless it has segments.
    fn whole(&self) -> Result<&Predictor<'static>> {
        let predictor = self.engine.predictor();
        if predictor.census().segmented {
            Err(Failure::Arrays(Error::Segmented))
        } else {
            Ok(predictor)
        }
    }
}
