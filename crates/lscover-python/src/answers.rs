//! Answers for new rows, which come as arrays or as a table, as the fitted ones did.

use std::sync::Arc;

use lscover::ndarray::{Array2, Array3};
use lscover::{Predictor, Rows};
use lscover_columns::Frame;
use lscover_model::answers::{Cells, NewRows, Purpose, Question};
use numpy::{IntoPyArray, PyArray3};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arrays::{Arrays, Matrix, Vector};
use crate::failure::{Failure, Result};
use crate::frame::{Columns, Wanted, names, wanted};
use crate::model::{Asked, Engine, Model};

fn new_rows<'a>(engine: &'a Engine, purpose: Purpose, frame: &Frame) -> Result<NewRows<'a>> {
    let request = engine.fitted()?.request_for(purpose, &frame.names(), &[])?;
    let table = Arc::new(frame.select(request.needs())?);
    Ok(request.new_rows(table))
}

/// `new` is a table's columns, or else arrays and the function that words a bad cell's place.
fn answer<T: Send + 'static>(
    model: &Model,
    new: &Bound<'_, PyAny>,
    (asked, purpose): (Asked, Purpose),
    of_arrays: impl FnOnce(&Predictor<'_>, &Arrays) -> lscover::Result<T> + Send + 'static,
    of_table: impl FnOnce(&NewRows<'_>) -> lscover_model::Result<T> + Send + 'static,
) -> PyResult<T> {
    if let Engine::Table(..) = *model.engine {
        let Columns(frame) = new.extract()?;
        return Ok(model
            .work(new.py(), move |engine| Ok(of_table(&new_rows(engine, purpose, &frame)?)?))?);
    }
    let (arrays, place): (Arrays, Bound<'_, PyAny>) = new.extract()?;
    let is_small = arrays.is_brief();
    let job = move |engine: &Engine| Ok(of_arrays(engine.predictor(), &arrays)?);
    model.ask(new.py(), asked, is_small, job).map_err(|failure| failure.at(&place))
}

fn parse<T: std::str::FromStr<Err = lscover::Error>>(text: &str) -> Result<T> {
    Ok(text.parse()?)
}

/// The columns of new rows that are read for `predictions`, for `ends`, or for anything else.
#[pyfunction]
pub fn new_columns(model: &Model, header: Vec<String>, purpose: &str) -> Result<Wanted> {
    let purpose = match purpose {
        "predictions" => Purpose::Predictions,
        "ends" => Purpose::Ends,
        _ => Purpose::Everything,
    };
    Ok(wanted(model.engine.fitted()?.request_for(purpose, &names(header), &[])?.needs()))
}

#[pyfunction]
pub fn predictions<'py>(model: &Model, new: &Bound<'py, PyAny>) -> PyResult<Matrix<'py>> {
    let values = answer(
        model,
        new,
        (Asked::Nothing, Purpose::Predictions),
        |predictor, new| predictor.least_squares().predict(new.0.view()),
        |new| new.predictions(),
    );
    Ok(values?.into_pyarray(new.py()))
}

/// For each row and response, the lower and the upper end.
#[pyfunction]
pub fn ends<'py>(
    model: &Model,
    new: &Bound<'py, PyAny>,
    level: &str,
    side: &str,
) -> PyResult<Bound<'py, PyArray3<f64>>> {
    let (level, side) = (parse(level)?, parse(side)?);
    let of_arrays = move |predictor: &Predictor<'_>, new: &Arrays| {
        let rows = new.rows()?;
        let shape = (rows.len(), predictor.least_squares().intercepts().len(), 2);
        let intervals = predictor.intervals(&rows, level, side)?;
        let ends: Vec<_> = intervals.iter().map(|ends| [ends.lower, ends.upper]).collect();
        Ok(Array3::from_shape_vec(shape, ends.into_flattened()).expect("whole rows"))
    };
    let asked = (Asked::Ends(level, side), Purpose::Ends);
    Ok(answer(model, new, asked, of_arrays, move |new| new.ends(level, side))?
        .into_pyarray(new.py()))
}

#[pyfunction]
pub fn radii<'py>(model: &Model, new: &Bound<'py, PyAny>, level: &str) -> PyResult<Vector<'py>> {
    let level = parse(level)?;
    let radii = answer(
        model,
        new,
        (Asked::Thresholds(level), Purpose::Ends),
        move |predictor, new| predictor.radii(&new.rows()?, level),
        move |new| new.radii(level),
    );
    Ok(radii?.into_pyarray(new.py()))
}

#[pyfunction]
pub fn p_values<'py>(model: &Model, new: &Bound<'py, PyAny>, side: &str) -> PyResult<Vector<'py>> {
    let side = parse(side)?;
    let p_values = answer(
        model,
        new,
        (Asked::PValues(side), Purpose::Everything),
        move |predictor, new| predictor.p_values(&new.rows()?, side),
        move |new| new.p_values(side),
    );
    Ok(p_values?.into_pyarray(new.py()))
}

#[pyfunction]
pub fn distribution<'py>(model: &Model, new: &Bound<'py, PyAny>) -> PyResult<Matrix<'py>> {
    let bounds = answer(
        model,
        new,
        (Asked::Distribution, Purpose::Everything),
        |predictor, new| predictor.distribution(&new.rows()?),
        |new| new.distribution(),
    );
    Ok(Array2::from(bounds?).into_pyarray(new.py()))
}

/// Arrays' costs are of their own groups, or of their rows, whichever the fitted ones had.
#[pyfunction]
pub fn costs<'py>(model: &Model, new: &Bound<'py, PyAny>) -> PyResult<Vector<'py>> {
    let of_arrays = |predictor: &Predictor<'_>, new: &Arrays| {
        let (rows, fit): (Rows<'_>, _) = (new.rows()?, predictor.least_squares());
        predictor.check_new(&rows.in_groups(None)?, false)?;
        match &new.3 {
            Some(groups) => fit.block_costs(&lscover::Blocks::from_labels(rows, &groups.codes)?),
            None => fit.costs(&rows),
        }
    };
    let asked = (Asked::Nothing, Purpose::Everything);
    Ok(answer(model, new, asked, of_arrays, |new| new.costs())?.into_pyarray(new.py()))
}

/// The command's columns: an array of numbers, or a list of text, under each name.
#[pyfunction]
pub fn sheet<'py>(
    py: Python<'py>,
    model: &Model,
    new: Columns,
    levels: Vec<String>,
    side: &str,
) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
    let (levels, side) = (crate::options::levels(&levels)?, parse(side)?);
    let answers = model.work(py, move |engine| {
        let question = Question { levels, side, ..engine.fitted()?.question() };
        Ok(new_rows(engine, Purpose::Everything, &new.0)?.answers(&question)?)
    })?;
    let column = |(name, cells)| match cells {
        Cells::Numbers(numbers) => Ok((name, numbers.into_pyarray(py).into_any())),
        Cells::Text(texts) => Ok((name, texts.into_bound_py_any(py)?)),
    };
    answers.columns.into_iter().map(column).collect()
}

/// Each finding's kind, p-value and message; the coverage of the new rows; and the report.
type Checked = (Vec<(String, f64, String)>, Option<f64>, String);

#[pyfunction]
pub fn check(py: Python<'_>, model: &Model, new: Option<Columns>) -> Result<Checked> {
    model.work(py, move |engine| {
        let new = new.map(|new| new_rows(engine, Purpose::Everything, &new.0)).transpose()?;
        let checks = engine.fitted()?.check(new.as_ref())?;
        let findings = checks.findings.iter().map(|finding| {
            // The kind is spelt as the command's JSON spells it.
            let kind = crate::bytes::decode(&crate::bytes::encode(&finding.kind)?)?;
            Ok::<_, Failure>((kind, finding.p_value, finding.message.clone()))
        });
        let coverage = checks.observed.first().map(|all| all.coverage.share());
        Ok((findings.collect::<Result<_>>()?, coverage, engine.fitted()?.report_checks(&checks)))
    })
}
