//! Which column plays which part, as far as names alone can tell.

use indexmap::IndexSet;
use lscover_columns::{Names, Need, Notation, Want};

use super::hints::{id_hint, suggests_time};
use super::screening::LeftOut;
use crate::formula::{Atom, Formula, Shape};
use crate::{Error, Options, Result};

/// The most columns that are read only for the checks.
const MAX_INSPECTED: usize = 6;
const MAX_INSPECTED_BY_CHECK: usize = 32;

/// The columns that some [`Options`] need of a table, before any row is read.
///
/// Its atoms and roles count the needs, which are the columns of the table that is then read.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) options: Options,
    pub(crate) names: Names,
    needs: Vec<Need>,
    pub(crate) formula: Formula,
    pub(crate) weight: Option<usize>,
    pub(crate) group: Option<usize>,
    pub(crate) segment: Option<usize>,
    pub(crate) time: Option<usize>,
    /// The table's columns that no option asks for.
    pub(crate) left_out: Vec<(usize, LeftOut)>,
}

impl Plan {
    /// Fails on settings that do not go together, a mistake in the formula, or an unknown column.
    pub fn new(options: &Options, names: &Names) -> Result<Self> {
        options.check()?;
        let one = |name: &Option<String>| match name.as_deref().map(|name| (name, names.find(name)))
        {
            Some((name, Err(_))) if name.contains(',') => Err(Error::Options(format!(
                "expected one column, found {name:?}; to use several, join them into one first"
            ))),
            found => Ok(found.map(|(_, column)| column).transpose()?),
        };
        let (group, weight) = (one(&options.group)?, one(&options.weight)?);
        let (segment, time) = (one(&options.by)?, one(&options.time)?);
        let ignored = names.find_all(&options.ignore)?;
        let categorical = names.find_all(&options.categorical)?;
        let is_free = |column: &usize| {
            !(ignored.contains(column) || [group, weight].contains(&Some(*column)))
                && (categorical.contains(column) || !names.is_row_label(*column))
        };
        let free: Vec<usize> = (0..names.shown.len()).filter(is_free).collect();
        let mut formula = match &options.formula {
            Some(text) => Formula::parse(text, names, &free)?,
            None => additive(options, names, &free)?,
        };
        formula.intercept &= options.intercept;
        if options.learn && formula.responses.len() > 1 {
            return Err(Error::Options("--learn takes one response; fit each by itself".into()));
        }
        let used: IndexSet<usize> = formula.terms.iter().flatten().copied().collect();
        let columns = |atom: &Atom| atom.expression.variables().collect::<Vec<_>>();
        let features: IndexSet<usize> =
            used.iter().flat_map(|&a| columns(&formula.atoms[a])).collect();
        let responses: IndexSet<usize> = formula.responses.iter().flat_map(columns).collect();
        let listed = |columns: &[usize]| columns.iter().copied().collect::<IndexSet<_>>();
        let response = ("a response", &responses);
        let (feature, left) = (("a feature", &features), ("ignored", &listed(&ignored)));
        let as_group = ("the group", &listed(group.as_slice()));
        let as_weight = ("the weight", &listed(weight.as_slice()));
        let category = ("a category", &listed(&categorical));
        let as_segment = ("the segment", &listed(segment.as_slice()));
        let clashes =
            [feature, as_group, as_weight, left, category, as_segment].map(|b| (response, b));
        let others =
            [(as_group, feature), (as_group, as_weight), (as_weight, category), (feature, left)];
        for ((first, a), (second, b)) in clashes.into_iter().chain(others) {
            if let Some(&column) = a.intersection(b).next() {
                return Err(Error::TwoRoles { column: names.shown[column].clone(), first, second });
            }
        }

        let mut needs = Needs::default();
        let number = || Want::Number(Notation::default());
        let (weight_need, group_need) =
            (weight.map(|c| needs.add(c, number())), group.map(|c| needs.add(c, Want::Category)));
        for response in &mut formula.responses {
            response.expression = response.expression.renumbered(|c| needs.add(c, number()));
        }
        for &atom in &used {
            let atom = &mut formula.atoms[atom];
            let is_category = atom.expression.bare().is_some_and(|c| categorical.contains(&c));
            atom.is_implied &= !is_category;
            let want = match atom.shape {
                Shape::Column if is_category => Want::Category,
                Shape::Column if atom.is_implied => Want::Any,
                Shape::Column => Want::NumberOrCategory,
                Shape::Category => Want::Category,
                Shape::Number | Shape::Curve(_) => number(),
            };
            atom.expression = atom.expression.renumbered(|c| needs.add(c, want.clone()));
        }
        let segment_need = segment.map(|column| needs.add(column, Want::Category));
        let time_need = time.map(|column| needs.add(column, Want::Any));

        let has_role = |column: &usize| {
            features.contains(column)
                || responses.contains(column)
                || [group, weight, segment].contains(&Some(*column))
        };
        let reason = |column: usize| match names.is_row_label(column) && !ignored.contains(&column)
        {
            true => (column, LeftOut::RowLabels),
            false => (column, LeftOut::OnRequest),
        };
        let left_out: Vec<_> =
            (0..names.shown.len()).filter(|c| !has_role(c)).map(reason).collect();
        let is_telling = |&column: &usize| {
            let name = &names.shown[column];
            options.inspects_all
                || ignored.contains(&column)
                || id_hint(name).is_some()
                || suggests_time(name)
        };
        let most = if options.inspects_all { MAX_INSPECTED_BY_CHECK } else { MAX_INSPECTED };
        for column in left_out.iter().map(|left| left.0).filter(is_telling).take(most) {
            needs.add(column, Want::IfReadable);
        }
        Ok(Self {
            options: options.clone(),
            names: names.clone(),
            needs: needs.list,
            formula,
            weight: weight_need,
            group: group_need,
            segment: segment_need,
            time: time_need,
            left_out,
        })
    }

    /// The columns to read, in this order.
    pub fn needs(&self) -> &[Need] {
        &self.needs
    }
}

/// The formula that `responses` and `features` stand for.
fn additive(options: &Options, names: &Names, free: &[usize]) -> Result<Formula> {
    let responses = names.find_all(&options.responses)?;
    let listed = options.features.as_deref().map(|list| names.find_all(list)).transpose()?;
    let atoms = match listed {
        Some(listed) => {
            listed.into_iter().map(|column| Atom::column(column, names, false)).collect()
        }
        None => {
            let others = free.iter().filter(|column| !responses.contains(column));
            others.map(|&column| Atom::column(column, names, true)).collect()
        }
    };
    let responses = responses.into_iter().map(|column| Atom::column(column, names, false));
    Ok(Formula::additive(responses.collect(), atoms))
}

#[derive(Default)]
struct Needs {
    list: Vec<Need>,
    /// The positions in the list of each column's needs.
    by_column: std::collections::HashMap<usize, Vec<usize>>,
}

impl Needs {
    /// The position of this need, which is added unless it is there.
    fn add(&mut self, column: usize, want: Want) -> usize {
        let known = self.by_column.entry(column).or_default();
        known.iter().copied().find(|&need| self.list[need].want == want).unwrap_or_else(|| {
            known.push(self.list.len());
            self.list.push(Need { column, want });
            self.list.len() - 1
        })
    }
}
