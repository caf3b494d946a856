//! Rows in a form whose dot products are their couplings.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::fit::Fit;
use crate::kernels::vector::{all_finite, dot, vectorised};
use crate::{Result, Rows};

/// Vectors with an entry for each design column. If a category is absorbed each has one more, along
/// its own level, which counts only in a product with a vector of that level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Directions {
    /// The number of design columns.
    pub columns: usize,
    /// The entries in those columns, vector after vector.
    pub values: Vec<f64>,
    /// The level of each vector; empty unless a category is absorbed.
    pub levels: Vec<u32>,
    /// The entry of each along its level.
    pub along_levels: Vec<f64>,
}

impl Directions {
    pub(crate) fn with_room(fit: &Fit, count: usize) -> Self {
        let columns = fit.centering.design();
        let values = Vec::with_capacity(count * columns);
        Self { columns, values, levels: Vec::new(), along_levels: Vec::new() }
    }

    pub(crate) fn zeros(fit: &Fit, count: usize) -> Self {
        let (columns, in_levels) =
            (fit.centering.design(), fit.centering.absorbed.as_ref().map_or(0, |_| count));
        let (levels, along_levels) = (vec![0; in_levels], vec![0.0; in_levels]);
        Self { columns, values: vec![0.0; count * columns], levels, along_levels }
    }

    /// The weighted design rows, times `R⁻¹` if `whitened`.
    pub(crate) fn of_rows(fit: &Fit, rows: &Rows<'_>, whitened: bool) -> Result<Self> {
        let values = fit.design_rows(rows, whitened)?.into_raw_vec_and_offset().0;
        let levels = rows.levels.unwrap_or_default().to_vec();
        let along = |(row, &level)| {
            Some(fit.centering.absorbed.as_ref()?.leverage(level, rows.weight(row)).sqrt())
        };
        let along_levels = levels.iter().enumerate().filter_map(along).collect();
        Ok(Self { columns: fit.centering.design(), values, levels, along_levels })
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// A vector's level, and its entry along it.
    #[inline(always)]
    pub(crate) fn level(&self, row: usize) -> Option<(u32, f64)> {
        Some((*self.levels.get(row)?, self.along_levels[row]))
    }

    /// All of a vector, to hash and compare.
    pub(crate) fn bits(&self, row: usize) -> (&[u64], Option<(u32, u64)>) {
        let level = self.level(row).map(|(level, along)| (level, along.to_bits()));
        (pulp::bytemuck::cast_slice(self.row(row)), level)
    }

    /// Adds `gain` times a vector of `source`.
    pub(crate) fn push(&mut self, source: &Self, row: usize, gain: f64) {
        self.values.extend(source.row(row).iter().map(|value| gain * value));
        if let Some((level, along)) = source.level(row) {
            self.levels.push(level);
            self.along_levels.push(gain * along);
        }
    }

    /// Makes one of these `gain` times a vector of `source`.
    pub(crate) fn set(&mut self, own: usize, source: &Self, row: usize, gain: f64) {
        let values = self.values[own * self.columns..].iter_mut();
        values.zip(source.row(row)).for_each(|(target, value)| *target = gain * value);
        if let Some((level, along)) = source.level(row) {
            (self.levels[own], self.along_levels[own]) = (level, gain * along);
        }
    }

    pub(crate) fn append(&mut self, later: &Self) {
        self.values.extend(&later.values);
        self.levels.extend(&later.levels);
        self.along_levels.extend(&later.along_levels);
    }

    /// The product of one of these vectors with one of `others`.
    #[inline(always)]
    pub(crate) fn product(&self, row: usize, others: &Self, other: usize) -> f64 {
        let shared = self.level(row).zip(others.level(other)).filter(|(a, b)| a.0 == b.0);
        dot(self.row(row), others.row(other)) + shared.map_or(0.0, |(a, b)| a.1 * b.1)
    }

    /// Calls `visit` with the position in `chosen` of each of those vectors, and with its products
    /// with the first `count` of `others`.
    pub(crate) fn for_each_product(
        &self,
        chosen: &[usize],
        others: &Self,
        count: usize,
        mut visit: impl FnMut(usize, &[f64]),
    ) {
        let columns = self.columns;
        let matrix =
            MatRef::from_row_major_slice(&others.values[..count * columns], count, columns);
        // Few enough products to stay in the cache, but enough to pay for reading `others`.
        let at_once = ((1 << 16) / count.max(1)).max(columns / 4).max(4);
        let (mut gathered, mut products) = (Vec::new(), Vec::new());
        for (part, chosen) in chosen.chunks(at_once).enumerate() {
            gathered.clear();
            chosen.iter().for_each(|&row| gathered.extend_from_slice(self.row(row)));
            products.resize(count * chosen.len(), 0.0);
            let target = MatMut::from_column_major_slice_mut(&mut products, count, chosen.len());
            let own = MatRef::from_column_major_slice(&gathered, columns, chosen.len());
            matmul(target, Accum::Replace, matrix, own, 1.0, Par::Seq);
            for (position, &row) in chosen.iter().enumerate() {
                let products = &mut products[position * count..][..count];
                if let Some((level, along)) = self.level(row) {
                    others.add_along_level(products, level, along);
                }
                visit(part * at_once + position, products);
            }
        }
    }

    fn add_along_level(&self, products: &mut [f64], level: u32, along: f64) {
        vectorised(
            #[inline(always)]
            || {
                for ((product, &own), entry) in
                    products.iter_mut().zip(&self.levels).zip(&self.along_levels)
                {
                    *product += if own == level { along * entry } else { 0.0 };
                }
            },
        );
    }

    /// Checks vectors that were read from a file.
    pub(crate) fn check(&self, columns: usize, count: usize) -> Result<()> {
        ensure(
            (self.columns, self.values.len()) == (columns, count * columns)
                && self.levels.len() == self.along_levels.len()
                && [0, count].contains(&self.levels.len()),
            "a direction for each kept row",
        )?;
        ensure(all_finite(self.values.iter().chain(&self.along_levels)), "finite directions")
    }
}
