//! Settles all that a formula leaves to the data: curves, a penalty, or a whole learnt basis.

use lscover::Model;
use lscover::fit::MAX_COLUMNS;
use lscover_learn::{Learned, PilotRows};
use ndarray::{Array2, Axis};

use super::observations::{Progress, locate};
use crate::data::records::Records;
use crate::design::curve::{Curve, CurveRequest};
use crate::design::linear::{Part, Term, margins};
use crate::design::{Basis, Design};
use crate::options::Ridge;
use crate::roles::selection::Selection;
use crate::{Error, Options, Result};

/// A curve that only scales its columns needs no more rows than this to do so.
const SCALING_ROWS: usize = 1 << 20;

/// The design and the model. `pilot` holds the only records that may change what is fitted.
pub(crate) fn settle(
    selection: &Selection,
    options: &Options,
    intercept: bool,
    pilot: Option<&[usize]>,
    progress: &Progress,
) -> Result<(Design, Model)> {
    let mut design = Design {
        schema: selection.schema.clone(),
        responses: selection.responses.clone(),
        factors: selection.factors.iter().map(|(factor, _)| factor.clone()).collect(),
        basis: Basis::Terms(Vec::new()),
    };
    let records = &selection.records;
    if options.learn {
        let learned = learn(&design, records, pilot.unwrap_or_default(), options.seed, progress)?;
        let model = learned.model();
        return Ok((Design { basis: Basis::Learned(Box::new(learned)), ..design }, model));
    }

    let is_penalised = options.ridge != Ridge::Fixed(0.0);
    let is_category = |factor: usize| design.factors[factor].levels(&design.schema).is_some();
    let margins = margins(&selection.products, intercept, is_category);
    let term = |(product, margins): (&Vec<usize>, &Vec<bool>)| -> Term {
        // Under ridge a level with no column would go unpenalised.
        let drops = |factor, has_margin| has_margin && is_category(factor) && !is_penalised;
        let parts = product.iter().zip(margins);
        parts
            .map(|(&factor, &has)| Part { factor, drops_first_level: drops(factor, has) })
            .collect()
    };
    design.basis = Basis::Terms(selection.products.iter().zip(&margins).map(term).collect());
    for (factor, (_, request)) in selection.factors.iter().enumerate() {
        let Some(request) = request else { continue };
        // With every margin and no penalty, another scale spans the same columns: the fit is the same.
        let mut uses = selection.products.iter().flatten().zip(margins.iter().flatten());
        let is_harmless =
            !is_penalised && uses.all(|(&used, &has_margin)| used != factor || has_margin);
        let rows = match (request, pilot) {
            (CurveRequest::Given(_), _) => Vec::new(),
            (CurveRequest::Smooth, Some(pilot)) => pilot.to_vec(),
            _ if is_harmless => {
                (0..records.len()).step_by(records.len().div_ceil(SCALING_ROWS)).collect()
            }
            (_, Some(pilot)) => pilot.to_vec(),
            (_, None) => return Err(Error::ScaleFromRows(design.factors[factor].label.clone())),
        };
        design.factors[factor].curve = Some(curve(&design, factor, request, records, &rows)?);
    }
    check_width(&design)?;
    let ridge = match options.ridge {
        Ridge::Fixed(penalty) => penalty,
        Ridge::Auto => penalty(&design, records, pilot.unwrap_or_default(), intercept)?,
    };
    Ok((design, Model { intercept, ridge }))
}

fn curve(
    design: &Design,
    factor: usize,
    request: &CurveRequest,
    records: &Records,
    rows: &[usize],
) -> Result<Curve> {
    let (factor, mut values) = (&design.factors[factor], Vec::new());
    for rows in rows.chunks(4096) {
        let own = factor.values(records.fetch(rows)?.view(), &design.schema);
        values.extend(
            own.map_err(locate(records, |row| rows[row]))?.into_iter().filter(|v| !v.is_nan()),
        );
    }
    request.settle(values).ok_or_else(|| Error::TooFewValues(factor.label.clone()))
}

fn check_width(design: &Design) -> Result<()> {
    let Some(linear) = design.linear().filter(|linear| linear.width() > MAX_COLUMNS) else {
        return Ok(());
    };
    let widest =
        linear.terms.iter().max_by_key(|term| linear.term_width(term)).expect("it has columns");
    let (width, widest) = (linear.term_width(widest), linear.term_label(widest));
    Err(Error::TooWide { found: linear.width(), limit: MAX_COLUMNS, widest, width })
}

fn penalty(design: &Design, records: &Records, pilot: &[usize], intercept: bool) -> Result<f64> {
    let rows = design.rows(records.fetch(pilot)?, None);
    let mut rows = rows.map_err(locate(records, |row| pilot[row]))?;
    // The levels that only other rows hold must not sway even the rounding.
    let held = (0..rows.x.ncols()).filter(|&j| rows.x.column(j).iter().any(|&value| value != 0.0));
    rows.x = rows.x.select(Axis(1), &held.collect::<Vec<_>>());
    Ok(lscover_learn::choose_ridge(&rows.view()?, intercept, rows.groups.as_deref()))
}

fn learn(
    design: &Design,
    records: &Records,
    pilot: &[usize],
    seed: u64,
    progress: &Progress,
) -> Result<Learned> {
    if design.responses.len() > 1 {
        return Err(Error::Options("--learn takes one response; fit each by itself".into()));
    }
    let (cells, schema): (Array2<f64>, _) = (records.fetch(pilot)?, &design.schema);
    let values =
        |factors| design.values(factors, cells.view()).map_err(locate(records, |row| pilot[row]));
    let (x, y) = (values(&design.factors)?, values(&design.responses)?);
    let plain = design.rows(cells.clone(), None).map_err(locate(records, |row| pilot[row]))?;
    let rows = PilotRows {
        inputs: &design.inputs(),
        x: x.view(),
        y: y.column(0),
        weights: schema.weight.map(|variable| cells.column(variable)),
        groups: plain.groups.as_deref(),
    };
    Ok(Learned::fit(&rows, seed, &|share| progress("learning", (1000.0 * share) as usize, 1000))?)
}
