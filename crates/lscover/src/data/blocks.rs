//! Observations that are blocks of rows: groups, panels, the paper's matrices.

use std::hash::Hash;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::data::rows::check_rows;
use crate::error::Input;
use crate::{Error, Result, Rows};

/// Rows divided into blocks, each block one observation. Sizes may differ, and `N` counts blocks.
#[derive(Clone, Debug)]
pub struct Blocks<'a> {
    pub(crate) rows: Rows<'a>,
    /// Row indices, block after block.
    pub(crate) members: Vec<usize>,
    /// Where each block starts in `members`, and where the last one ends.
    pub(crate) starts: Vec<usize>,
    /// The block of each row, made when first asked for.
    codes: OnceLock<Vec<u32>>,
}

impl<'a> Blocks<'a> {
    /// Rows with equal labels form a block, wherever they lie. Blocks are numbered in order of
    /// first appearance. Fails unless there is one label a row.
    ///
    /// ```
    /// use ndarray::{Array2, array};
    ///
    /// let (x, y) = (Array2::zeros((3, 0)), array![1.0, 2.0, 3.0]);
    /// let rows = lscover::Rows::new(x.view(), y.view())?;
    /// let blocks = lscover::Blocks::from_labels(rows, ["b", "a", "b"])?;
    /// assert_eq!((blocks.len(), blocks.members(0)), (2, &[0, 2][..]));
    /// # Ok::<(), lscover::Error>(())
    /// ```
    pub fn from_labels<L: Hash + Eq>(
        rows: Rows<'a>,
        labels: impl IntoIterator<Item = L>,
    ) -> Result<Self> {
        let mut numbers = FxHashMap::default();
        let mut sizes = Vec::new();
        let mut block_of_row = Vec::with_capacity(rows.len());
        for label in labels {
            let block = *numbers.entry(label).or_insert(sizes.len());
            sizes.resize(numbers.len(), 0);
            sizes[block] += 1;
            block_of_row.push(block);
        }
        let mut blocks = Self::from_sizes(rows, &sizes)?;
        let mut next = blocks.starts.clone();
        for (row, block) in block_of_row.into_iter().enumerate() {
            blocks.members[next[block]] = row;
            next[block] += 1;
        }
        Ok(blocks)
    }

    /// Consecutive blocks of these sizes. Fails if one is empty, or they do not add up to the rows.
    pub fn from_sizes(rows: Rows<'a>, sizes: &[usize]) -> Result<Self> {
        if let Some(block) = sizes.iter().position(|&size| size == 0) {
            return Err(Error::EmptyBlock { block });
        }
        let mut starts = vec![0_usize];
        for (block, &size) in sizes.iter().enumerate() {
            starts.push(starts[block].saturating_add(size));
        }
        check_rows(Input::Groups, rows.len(), starts[sizes.len()])?;
        Ok(Self { rows, members: (0..rows.len()).collect(), starts, codes: OnceLock::new() })
    }

    /// The number of blocks.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no blocks.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows of all the blocks.
    pub fn rows(&self) -> &Rows<'a> {
        &self.rows
    }

    /// The indices of the rows of one block, which must exist.
    pub fn members(&self, block: usize) -> &[usize] {
        &self.members[self.starts[block]..self.starts[block + 1]]
    }

    /// The rows, each with its block's number as its group.
    pub(crate) fn grouped_rows(&self) -> Rows<'_> {
        let codes = self.codes.get_or_init(|| {
            let mut codes = vec![0; self.rows.len()];
            for block in 0..self.len() {
                self.members(block).iter().for_each(|&row| codes[row] = block as u32);
            }
            codes
        });
        Rows { groups: Some(codes), ..self.rows }
    }

    /// The blocks that these codes, one a row, make of the rows.
    pub(crate) fn from_codes(rows: Rows<'a>, codes: &[u32]) -> Result<Self> {
        if !codes.is_sorted() {
            return Self::from_labels(rows, codes);
        }
        let sizes: Vec<usize> = codes.chunk_by(|a, b| a == b).map(<[u32]>::len).collect();
        Self::from_sizes(rows, &sizes)
    }

    /// Whether a row of the block has a positive weight.
    pub(crate) fn has_weight(&self, block: usize) -> bool {
        self.members(block).iter().any(|&row| self.rows.weight(row) > 0.0)
    }

    /// Adds up a value of each row, such as its cost, within each block.
    pub(crate) fn sum(&self, per_row: &[f64]) -> Vec<f64> {
        let total = |block| self.members(block).iter().map(|&row| per_row[row]).sum();
        (0..self.len()).map(total).collect()
    }
}

/// Each row a block of its own.
impl<'a> From<Rows<'a>> for Blocks<'a> {
    fn from(rows: Rows<'a>) -> Self {
        let (members, starts) = ((0..rows.len()).collect(), (0..=rows.len()).collect());
        Self { rows, members, starts, codes: OnceLock::new() }
    }
}
