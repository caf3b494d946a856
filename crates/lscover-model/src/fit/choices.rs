//! Settles all that a formula leaves to the data: curves, a penalty, or a whole learnt basis.

use indexmap::IndexSet;
use lscover::Model;
use lscover::fit::MAX_COLUMNS;
use lscover_learn::{Learned, PilotRows};
use ndarray::{Array2, Axis};

use super::observations::{Progress, locate};
use crate::data::levels::UNSEEN;
use crate::data::records::Records;
use crate::design::curve::{Curve, CurveRequest};
use crate::design::linear::{Part, Term, margins};
use crate::design::{Basis, Design};
use crate::options::Ridge;
use crate::roles::selection::Selection;
use crate::{Error, Options, Result};

/// A curve that only scales its columns needs no more rows than this to do so.
const SCALING_ROWS: usize = 1 << 20;
/// From this many levels on, a category's own pass costs less than its columns would.
const ABSORBED_LEVELS: usize = 40;
/// The levels of one category that take part in choosing a penalty.
const PENALTY_LEVELS: usize = 1000;
/// Groups whose rows do not lie together are held in memory.
const MAX_SCATTERED_CELLS: usize = 50_000_000;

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
            .map(|(&factor, &has)| Part {
                factor,
                drops_first_level: drops(factor, has),
                is_absorbed: false,
            })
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
    let fits_whole_groups = design.schema.group.is_some() && !options.settings().holds_out();
    if !fits_whole_groups {
        absorb_largest_category(&mut design, intercept);
    }
    check_size(&design, selection)?;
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

/// Its levels then cost no more than one column does. The fit is the same.
fn absorb_largest_category(design: &mut Design, intercept: bool) {
    let Design { schema, factors, basis: Basis::Terms(terms), .. } = design else { return };
    let levels = |term: &Term| match term[..] {
        // Without an intercept, the constant that this one lacks is another category's.
        [only] if intercept || !only.drops_first_level => {
            factors[only.factor].levels(schema).map_or(0, <[_]>::len)
        }
        _ => 0,
    };
    if let Some(term) = terms
        .iter_mut()
        .max_by_key(|term| levels(term))
        .filter(|term| levels(term) >= ABSORBED_LEVELS)
    {
        term[0].is_absorbed = true;
    }
}

fn check_size(design: &Design, selection: &Selection) -> Result<()> {
    let Some(linear) = design.linear() else { return Ok(()) };
    match linear.terms.iter().max_by_key(|term| linear.term_width(term)) {
        Some(widest) if linear.width() > MAX_COLUMNS => {
            let (width, widest) = (linear.term_width(widest), linear.term_label(widest));
            Err(Error::TooWide { found: linear.width(), limit: MAX_COLUMNS, widest, width })
        }
        _ if selection.has_scattered_groups
            && selection.records.len() * linear.width() > MAX_SCATTERED_CELLS =>
        {
            Err(Error::TooLargeToGroup { limit: MAX_SCATTERED_CELLS })
        }
        _ => Ok(()),
    }
}

/// The levels and the gaps that only other rows hold must not sway even the rounding.
fn penalty(design: &Design, records: &Records, pilot: &[usize], intercept: bool) -> Result<f64> {
    let (mut design, mut cells) = (design.unabsorbed(), records.fetch(pilot)?);
    let features = design.schema.variables[..design.schema.features].iter_mut();
    for (variable, mut column) in features.zip(cells.columns_mut()) {
        let Some(levels) = &mut variable.levels else { continue };
        let mut held = IndexSet::new();
        column.mapv_inplace(|code| {
            if code.is_nan() { code } else { held.insert_full(code as usize).0 as f64 }
        });
        *levels = held.into_iter().take(PENALTY_LEVELS).map(|code| levels[code].clone()).collect();
        column.mapv_inplace(|code| if code >= PENALTY_LEVELS as f64 { UNSEEN } else { code });
    }
    let mut rows = design.rows(cells, None).map_err(locate(records, |row| pilot[row]))?;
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
