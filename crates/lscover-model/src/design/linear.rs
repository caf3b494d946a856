//! The design of a formula: each term is the product of its factors' columns.

use std::collections::HashSet;

use ndarray::{Array1, Array2, ArrayView2, ShapeBuilder};
use serde::{Deserialize, Serialize};

use super::factor::{Block, Factor, OutsideDomain};
use crate::data::schema::Schema;

/// One factor of a term.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub factor: usize,
    /// Whether a category's first level has no column, since another term already spans it.
    pub drops_first_level: bool,
    /// Whether a category, alone in its term, is given to the fit as codes and not as columns.
    pub is_absorbed: bool,
}

pub(crate) type Term = Vec<Part>;

/// The terms, with the factors and the schema that give them meaning.
#[derive(Clone, Copy)]
pub(crate) struct Linear<'a> {
    pub terms: &'a [Term],
    pub factors: &'a [Factor],
    pub schema: &'a Schema,
}

/// For each product, the factors without which it is still spanned by the model.
pub(crate) fn margins(
    products: &[Vec<usize>],
    intercept: bool,
    is_category: impl Fn(usize) -> bool,
) -> Vec<Vec<bool>> {
    let mut spanned: HashSet<Vec<usize>> = products.iter().cloned().collect();
    spanned.extend(intercept.then(Vec::new));
    let of_product = |product: &Vec<usize>| {
        let has_margin = |&factor: &usize| {
            let rest: Vec<usize> = product.iter().copied().filter(|&f| f != factor).collect();
            // With a column for every level, a category spans its margin for the later terms.
            if is_category(factor) { !spanned.insert(rest) } else { spanned.contains(&rest) }
        };
        product.iter().map(has_margin).collect()
    };
    products.iter().map(of_product).collect()
}

impl Linear<'_> {
    fn part_width(&self, part: &Part) -> usize {
        let all = if part.is_absorbed { 0 } else { self.factors[part.factor].width(self.schema) };
        all.saturating_sub(part.drops_first_level.into())
    }

    /// The absorbed category, and how many design columns come before its term.
    pub fn absorbed(&self) -> Option<(Part, usize)> {
        let position = self.terms.iter().position(|term| term[0].is_absorbed)?;
        let before = self.terms[..position].iter().map(|term| self.term_width(term)).sum();
        Some((self.terms[position][0], before))
    }

    /// Each record's level of the absorbed category, if there is one.
    pub fn level_codes(&self, records: ArrayView2<'_, f64>) -> Option<Vec<u32>> {
        let columns =
            self.factors[self.absorbed()?.0.factor].level_columns(records, self.schema)?;
        Some(
            columns.into_iter().map(|column| column.map_or(u32::MAX, |code| code as u32)).collect(),
        )
    }

    fn dense_terms(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| !term[0].is_absorbed)
    }

    pub fn term_width(&self, term: &Term) -> usize {
        term.iter().fold(1, |width, part| width.saturating_mul(self.part_width(part)))
    }

    pub fn width(&self) -> usize {
        self.terms.iter().fold(0, |width, term| width.saturating_add(self.term_width(term)))
    }

    pub fn term_label(&self, term: &Term) -> String {
        let labels: Vec<&str> =
            term.iter().map(|part| &self.factors[part.factor].label[..]).collect();
        labels.join(":")
    }

    /// The name of each design column, and of each absorbed level as if it had one. No two are the
    /// same, and none is `intercept`.
    pub fn column_names(&self) -> Vec<String> {
        let mut taken = HashSet::from(["intercept".to_owned()]);
        let mut all = Vec::new();
        for term in self.terms {
            let names = term.iter().fold(vec![String::new()], |earlier, part| {
                let own = self.factors[part.factor].column_names(self.schema);
                let own = own.iter().skip(part.drops_first_level.into());
                own.flat_map(|name| earlier.iter().map(move |e| format!("{e}:{name}"))).collect()
            });
            for mut name in names.into_iter().map(|name| name[1..].to_owned()) {
                while !taken.insert(name.clone()) {
                    name += " (column)";
                }
                all.push(name);
            }
        }
        all
    }

    /// Whether the design is just the first variables of a record, so that nothing need be copied.
    pub fn is_plain(&self) -> bool {
        let is_variable = |(index, term): (usize, &Term)| {
            let factor = &self.factors[term[0].factor];
            term.len() == 1
                && factor.expression.bare() == Some(index)
                && factor.curve.is_none()
                && factor.levels(self.schema).is_none()
        };
        !self.schema.keeps_missing && self.dense_terms().enumerate().all(is_variable)
    }

    /// The design rows, and each one's squared norm in the columns that the design lacks.
    pub fn expand(
        &self,
        records: ArrayView2<'_, f64>,
    ) -> Result<(Array2<f64>, Array1<f64>), OutsideDomain> {
        let rows = records.nrows();
        let blocks = self.factors.iter().map(|factor| factor.block(records, self.schema));
        let blocks: Vec<(Block, Vec<usize>)> = blocks.collect::<Result<_, _>>()?;
        let (mut x, mut unseen) = (vec![0.0; rows * self.width()], Array1::zeros(rows));
        let mut start = 0;
        for term in self.dense_terms() {
            let end = start + rows * self.term_width(term);
            self.write_term(term, &blocks, rows, &mut x[start..end]);
            start = end;
            // A factor that lacks a row's column would hold a 1 there.
            let lacking = term.iter().flat_map(|part| &blocks[part.factor].1);
            for &row in lacking.collect::<HashSet<_>>() {
                let norm = |part: &Part| blocks[part.factor].0.squared_norm(row);
                let lacks = |part: &Part| blocks[part.factor].1.binary_search(&row).is_ok();
                let norms = term.iter().map(|part| if lacks(part) { 1.0 } else { norm(part) });
                unseen[row] += norms.product::<f64>();
            }
        }
        let x = Array2::from_shape_vec((rows, self.width()).f(), x).expect("sized above");
        Ok((x, unseen))
    }

    /// Numbers multiply column by column, and levels choose where in `target` each row's go.
    fn write_term(
        &self,
        term: &Term,
        blocks: &[(Block, Vec<usize>)],
        rows: usize,
        target: &mut [f64],
    ) {
        if let [only] = term[..]
            && let Block::Numbers(numbers) = &blocks[only.factor].0
        {
            let shape = (rows, numbers.ncols()).f();
            return ndarray::ArrayViewMut2::from_shape(shape, target)
                .expect("as wide")
                .assign(numbers);
        }
        let (mut products, mut stride) = (vec![(0, Array1::<f64>::ones(rows))], 1);
        let mut places: Vec<Option<usize>> = vec![Some(0); rows];
        for part in term {
            match &blocks[part.factor].0 {
                Block::Numbers(numbers) => {
                    let times = |(j, column): (usize, ndarray::ArrayView1<'_, f64>)| {
                        let each =
                            products.iter().map(|(at, values)| (at + j * stride, values * &column));
                        each.collect::<Vec<_>>()
                    };
                    products = numbers.columns().into_iter().enumerate().flat_map(times).collect();
                }
                Block::Levels(columns) => {
                    for (place, column) in places.iter_mut().zip(columns) {
                        let own = column.and_then(|c| c.checked_sub(part.drops_first_level.into()));
                        *place = place.zip(own).map(|(earlier, own)| earlier + own * stride);
                    }
                }
            }
            stride *= self.part_width(part);
        }
        for (at, values) in products {
            for (row, (place, value)) in places.iter().zip(values).enumerate() {
                if let Some(place) = place {
                    target[(at + place) * rows + row] = value;
                }
            }
        }
    }

    pub fn is_valid(&self) -> bool {
        let is_valid = |part: &Part| {
            let factor = self.factors.get(part.factor);
            factor.is_some_and(|f| {
                !(part.drops_first_level || part.is_absorbed) || f.levels(self.schema).is_some()
            })
        };
        let absorbing = self.terms.iter().filter(|term| term.iter().any(|part| part.is_absorbed));
        absorbing.map(Vec::len).sum::<usize>() <= 1
            && self.terms.iter().all(|term| !term.is_empty() && term.iter().all(is_valid))
    }
}
