//! The columns and the rows of a table that a model is fitted to.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use lscover_columns::{Kind, Table};

use super::plan::Plan;
use super::screening::{LeftOut, Tally, is_on_the_limit_of_levels};
use crate::data::census::Census;
use crate::data::records::{Records, spans};
use crate::data::schema::{Schema, Variable};
use crate::design::curve::CurveRequest;
use crate::design::factor::Factor;
use crate::formula::{Atom, Shape};
use crate::{Error, Result};

/// The atoms of a plan's formula that are left out, and why.
pub(crate) type Screened = IndexMap<usize, LeftOut>;

/// Judges each column that only a default brought in: on the rows of `pilot`, or else on all.
pub(crate) fn screen(plan: &Plan, rows: &Records, pilot: Option<&[usize]>) -> Result<Screened> {
    let mut tallies = tally(plan, rows, pilot)?;
    let kept = |atom: &usize| tallies.get(atom).is_none_or(|tally| tally.verdict().is_none());
    let features = plan.formula.terms.iter().flatten().copied().filter(kept);
    let atoms = features.map(|atom| &plan.formula.atoms[atom]).chain(&plan.formula.responses);
    let required: IndexSet<usize> = atoms.flat_map(|atom| atom.expression.variables()).collect();
    // Sparse numbers go too if they leave no row at all. This rule needs no dead band: a table that
    // differs in one row has one complete row at most, and no finite answer above level 1/2.
    let is_starved = !plan.options.keeps_missing()
        && !has_complete_row(&rows.in_columns(Vec::from_iter(required)))?;
    tallies.values_mut().for_each(|tally| tally.may_be_sparse |= is_starved);
    decide(plan, tallies, pilot.is_some())
}

/// The counts of each atom that only a default brought in.
pub(crate) fn tally(
    plan: &Plan,
    rows: &Records,
    pilot: Option<&[usize]>,
) -> Result<IndexMap<usize, Tally>> {
    let mut tallies = IndexMap::new();
    for atom in plan.formula.terms.iter().flatten().copied().collect::<IndexSet<_>>() {
        let Atom { expression, is_implied, .. } = &plan.formula.atoms[atom];
        let Some(need) = expression.bare().filter(|_| *is_implied) else { continue };
        let records = rows.in_columns(vec![need]);
        let is_unnamed =
            plan.names.has_header && plan.names.written[plan.needs()[need].column].is_empty();
        let is_text = records.column(0).kind == Kind::Category;
        if is_on_the_limit_of_levels(records.column(0)) {
            let column = records.column(0).name.clone();
            return Err(Error::Undecided { column, reason: LeftOut::Identifiers });
        }
        let may_be_sparse = is_unnamed || (is_text && !plan.options.keeps_missing());
        tallies.insert(atom, Tally::of(&records, pilot, may_be_sparse)?);
    }
    Ok(tallies)
}

/// Fails if one row could tip a tally, unless they are a pilot's, which may choose anything.
pub(crate) fn decide(
    plan: &Plan,
    tallies: IndexMap<usize, Tally>,
    is_of_pilot: bool,
) -> Result<Screened> {
    let mut screened = Screened::new();
    for (atom, tally) in tallies {
        match (tally.verdict(), tally.nearby_verdict()) {
            (Some(reason), _) => drop(screened.insert(atom, reason)),
            (None, Some(reason)) if !is_of_pilot => {
                let need = plan.formula.atoms[atom].expression.bare().expect("it is a column");
                let column = plan.names.shown[plan.needs()[need].column].clone();
                return Err(Error::Undecided { column, reason });
            }
            (None, _) => {}
        }
    }
    Ok(screened)
}

fn has_complete_row(records: &Records) -> Result<bool> {
    let gaps: usize = (0..records.width()).map(|variable| records.column(variable).missing).sum();
    if gaps < records.len() {
        return Ok(true);
    }
    for span in spans(records.len(), records.width()) {
        if records.load(span)?.outer_iter().any(|row| !row.iter().any(|cell| cell.is_nan())) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A table reduced to the model's variables and usable rows.
pub(crate) struct Selection {
    pub schema: Schema,
    pub records: Records,
    pub responses: Vec<Factor>,
    /// With the curve that each still needs.
    pub factors: Vec<(Factor, Option<CurveRequest>)>,
    /// The terms, as positions among the factors.
    pub products: Vec<Vec<usize>>,
    /// Whether some group's rows do not lie together.
    pub has_scattered_groups: bool,
    /// The rows of weight 0.
    pub weightless: usize,
    /// For each column that has them, the spellings that were read as another.
    pub merged: Vec<(String, Vec<String>)>,
}

impl Selection {
    /// Uses the terms whose atoms all pass `is_used`. If there is a `pilot`, a feature has only the
    /// levels that it holds.
    pub fn new(
        plan: &Plan,
        table: &Arc<dyn Table>,
        is_used: impl Fn(usize) -> bool,
        pilot: Option<&[usize]>,
    ) -> Result<Self> {
        let selection = Self::of_any_size(plan, table, is_used, pilot)?;
        selection.check_not_empty()?;
        Ok(selection)
    }

    /// As [`Self::new`], but it may have no usable row, as one partition of a table may.
    pub fn of_any_size(
        plan: &Plan,
        table: &Arc<dyn Table>,
        is_used: impl Fn(usize) -> bool,
        pilot: Option<&[usize]>,
    ) -> Result<Self> {
        let formula = &plan.formula;
        let (mut atoms, mut needs) = (IndexSet::new(), IndexSet::new());
        let terms = formula.terms.iter().filter(|term| term.iter().all(|&atom| is_used(atom)));
        let mut products: Vec<Vec<usize>> = terms
            .map(|term| term.iter().map(|&atom| atoms.insert_full(atom).0).collect())
            .collect();
        products.iter_mut().for_each(|product| product.sort_by_key(|&factor| atoms[factor]));
        let mut factor = |atom: &Atom| {
            let expression = atom.expression.renumbered(|need| needs.insert_full(need).0);
            let request =
                if let Shape::Curve(request) = &atom.shape { Some(request.clone()) } else { None };
            (Factor { label: atom.label.clone(), expression, curve: None }, request)
        };
        let factors: Vec<_> = atoms.iter().map(|&atom| factor(&formula.atoms[atom])).collect();
        let responses: Vec<_> = formula.responses.iter().map(|atom| factor(atom).0).collect();
        let features =
            factors.iter().flat_map(|f| f.0.expression.variables()).max().map_or(0, |v| v + 1);
        if needs.len() != features + responses.len() {
            return Err(Error::Options("expected each response to be a different column".into()));
        }
        let mut columns = Vec::from_iter(needs);
        let mut add = |need: Option<usize>| {
            columns.push(need?);
            Some(columns.len() - 1)
        };
        let (weight, group, segment) = (add(plan.weight), add(plan.group), add(plan.segment));
        let variable = |&need: &usize| {
            let column = &table.columns()[need];
            let (name, notation) = (column.name.clone(), column.notation.clone());
            Variable {
                name,
                position: plan.needs()[need].column,
                notation,
                levels: None,
                has_gaps: false,
            }
        };
        let schema = Schema {
            variables: columns.iter().map(variable).collect(),
            features,
            responses: responses.len(),
            weight,
            group,
            segment,
            keeps_missing: plan.options.keeps_missing(),
            letter_case: plan.options.letter_case,
            headerless_width: (!plan.names.has_header).then_some(plan.names.shown.len()),
        };
        let records = Records::new(table.clone(), columns);
        let census = Census::of(&records, &schema)?;
        let records = records.without(&census.dropped);
        let weightless = census.weightless;
        let mut selection = Self {
            schema,
            records,
            responses,
            factors,
            products,
            has_scattered_groups: false,
            weightless,
            merged: Vec::new(),
        };
        let of_pilot = pilot.map(|rows| Census::of_some(&selection.records, rows)).transpose()?;
        for variable in 0..selection.records.width() {
            let census = of_pilot.as_ref().filter(|_| variable < features).unwrap_or(&census);
            selection.settle_levels(variable, census)?;
        }
        Ok(selection)
    }

    fn check_not_empty(&self) -> Result<()> {
        let required = (0..self.records.width()).filter(|&variable| self.schema.requires(variable));
        match required.max_by_key(|&variable| self.records.column(variable).missing) {
            _ if self.records.len() > 0 => Ok(()),
            _ if self.weightless > 0 => Err(lscover::Error::ZeroWeights.into()),
            Some(variable) if self.records.table.rows() > 0 => {
                let column = self.records.column(variable);
                let advice = match variable < self.schema.features {
                    true => "; leave it out with --ignore, or give --missing keep",
                    false => "",
                };
                Err(Error::NoCompleteRows {
                    column: column.name.clone(),
                    count: column.missing,
                    advice,
                })
            }
            _ => Err(Error::NoRows),
        }
    }

    fn settle_levels(&mut self, variable: usize, census: &Census) -> Result<()> {
        self.schema.variables[variable].has_gaps = census.gaps[variable] > 0;
        let (column, letter_case) = (self.records.column(variable), self.schema.letter_case);
        if column.kind != Kind::Category {
            return Ok(());
        }
        let (mut levels, merged) = letter_case.levels(&column.labels, &census.counts[variable]);
        let mut codes = letter_case.codes(&column.labels, &levels);
        if !merged.is_empty() && self.merged.iter().all(|(name, _)| *name != column.name) {
            self.merged.push((column.name.clone(), merged));
        }
        if Some(variable) == self.schema.group {
            // A group's position, by which a pilot is chosen, is that of its first row.
            let (mut numbers, mut in_order) = (vec![None; levels.len()], Vec::new());
            for span in spans(self.records.len(), self.records.width()) {
                for &cell in self.records.load(span)?.column(variable) {
                    let level = codes[cell as usize] as usize;
                    let number = numbers[level].get_or_insert_with(|| {
                        in_order.push(std::mem::take(&mut levels[level]));
                        (in_order.len() - 1) as f64
                    });
                    self.has_scattered_groups |= *number as usize + 1 < in_order.len();
                }
            }
            let known = codes.iter_mut().filter(|code| **code >= 0.0);
            known.for_each(|code| *code = numbers[*code as usize].unwrap_or(*code));
            levels = in_order;
        }
        self.records.recode(variable, codes);
        self.schema.variables[variable].levels = Some(levels);
        Ok(())
    }
}
