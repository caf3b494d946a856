//! Asking for the next tile's memory a little at a time, while this tile is multiplied.
//! Otherwise waiting for memory and computing take turns, and each takes about as long.

use ndarray::ArrayView2;

use crate::kernels::sizes::{LINE, TILE_ROWS};

/// The addresses of the rows after some rows: `runs` stretches of `length` cache lines each.
/// They are only hints to the processor, and need not exist.
#[derive(Clone, Copy, Default)]
pub(crate) struct Upcoming {
    start: usize,
    stride: usize,
    length: usize,
    runs: usize,
    done: usize,
}

impl Upcoming {
    pub fn after(x: ArrayView2<'_, f64>) -> Self {
        const BYTES: usize = size_of::<f64>();
        let (rows, columns) = x.dim();
        let (down, across) = (x.strides()[0] as usize, x.strides()[1] as usize);
        let (stride, numbers, runs) = match (down, across) {
            _ if rows < TILE_ROWS || columns == 0 => return Self::default(),
            (1, _) => (across, rows, columns),
            (_, 1) if down <= columns + LINE => (0, rows * down, 1),
            (_, 1) => (down, columns, rows),
            _ => return Self::default(),
        };
        let start = x.as_ptr().addr().wrapping_add(down.wrapping_mul(rows * BYTES));
        Self {
            start,
            stride: stride.wrapping_mul(BYTES),
            length: numbers.div_ceil(LINE),
            runs,
            done: 0,
        }
    }

    /// How many lines to ask for at each of `steps` steps.
    #[inline(always)]
    pub fn pace(&self, steps: usize) -> usize {
        if self.runs == 0 { 0 } else { (self.runs * self.length).div_ceil(steps.max(1)) }
    }

    #[inline(always)]
    pub fn fetch(&mut self, mut lines: usize) {
        while lines > 0 && self.runs > 0 {
            let end = self.length.min(self.done + lines);
            for line in self.done..end {
                hint(self.start.wrapping_add(line * LINE * size_of::<f64>()));
            }
            (lines, self.done) = (lines - (end - self.done), end);
            if end == self.length {
                (self.start, self.runs, self.done) =
                    (self.start.wrapping_add(self.stride), self.runs - 1, 0);
            }
        }
    }
}

/// Asks for the memory of these values, or of as many `offset` places on, which need not exist.
#[inline(always)]
pub(crate) fn prefetch(values: &[f64], offset: isize) {
    values.chunks(LINE).for_each(|line| hint(line.as_ptr().wrapping_offset(offset).addr()));
}

#[inline(always)]
fn hint(_address: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(std::ptr::without_provenance(
            _address,
        ));
    }
}
