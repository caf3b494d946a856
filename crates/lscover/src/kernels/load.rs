//! Copying the caller's rows into a tile. For a narrow design this takes longer than the
//! arithmetic, so row-major input is turned in registers.

use ndarray::ArrayView2;

use crate::kernels::vector::vectorised;

/// Writes `source − origin` to `target`, column after column.
pub(crate) fn copy_shifted(target: &mut [f64], source: ArrayView2<'_, f64>, origin: &[f64]) {
    let (rows, done) = (source.nrows(), arch::turn(target, source, origin));
    if done == rows {
        return;
    }
    vectorised(
        #[inline(always)]
        || {
            for (j, (target, origin)) in target.chunks_exact_mut(rows).zip(origin).enumerate() {
                let column = source.column(j);
                if let Some(column) = column.as_slice() {
                    target.iter_mut().zip(column).for_each(|(t, v)| *t = v - origin);
                } else {
                    (done..rows).for_each(|i| target[i] = column[i] - origin);
                }
            }
        },
    );
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::__m256d;

    use ndarray::ArrayView2;
    use pulp::cast;
    use pulp::x86::V3;

    use crate::kernels::prefetch::prefetch;

    /// How many numbers ahead to ask for memory. A narrow tile's product is too short to hide it.
    const AHEAD: usize = 1024;

    /// Copies row-major input in squares of four, and returns how many rows it has done.
    pub fn turn(target: &mut [f64], source: ArrayView2<'_, f64>, origin: &[f64]) -> usize {
        let (rows, columns) = source.dim();
        let is_row_major = columns >= 4 && source.strides()[1] == 1;
        let Some(simd) = V3::try_new().filter(|_| is_row_major) else { return 0 };
        let ahead = source.strides()[0].wrapping_mul(AHEAD.div_ceil(columns) as isize);
        with_avx(
            simd,
            #[inline(always)]
            || {
                let avx = simd.avx;
                for first in (0..rows / 4).map(|square| 4 * square) {
                    let mut lines = [&[][..]; 4];
                    for (i, line) in lines.iter_mut().enumerate() {
                        *line = &source.row(first + i).to_slice().unwrap_or_default()[..columns];
                        prefetch(line, ahead);
                    }
                    // The last square overlaps the one before it.
                    for j in (0..columns.div_ceil(4)).map(|square| (4 * square).min(columns - 4)) {
                        let shifted =
                            |i: usize| avx._mm256_sub_pd(four(lines[i], j), four(origin, j));
                        let (a, b, c, d) = (shifted(0), shifted(1), shifted(2), shifted(3));
                        let (even_ab, odd_ab) =
                            (avx._mm256_unpacklo_pd(a, b), avx._mm256_unpackhi_pd(a, b));
                        let (even_cd, odd_cd) =
                            (avx._mm256_unpacklo_pd(c, d), avx._mm256_unpackhi_pd(c, d));
                        let turned = [
                            avx._mm256_permute2f128_pd::<0x20>(even_ab, even_cd),
                            avx._mm256_permute2f128_pd::<0x20>(odd_ab, odd_cd),
                            avx._mm256_permute2f128_pd::<0x31>(even_ab, even_cd),
                            avx._mm256_permute2f128_pd::<0x31>(odd_ab, odd_cd),
                        ];
                        for (k, column) in turned.into_iter().enumerate() {
                            let at = (j + k) * rows + first;
                            target[at..at + 4].copy_from_slice(&cast::<_, [f64; 4]>(column));
                        }
                    }
                }
            },
        );
        rows - rows % 4
    }

    /// The bound matters: any other kind of closure is called through a shim that is not inlined.
    #[inline(always)]
    fn with_avx(simd: V3, body: impl FnOnce()) {
        simd.vectorize(body);
    }

    #[inline(always)]
    fn four(values: &[f64], start: usize) -> __m256d {
        let values = &values[start..start + 4];
        cast([values[0], values[1], values[2], values[3]])
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod arch {
    pub fn turn(_: &mut [f64], _: ndarray::ArrayView2<'_, f64>, _: &[f64]) -> usize {
        0
    }
}
