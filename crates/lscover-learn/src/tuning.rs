//! The scales of the smooth features: the mode of their posterior, given blocks of the pilot.

use std::cell::RefCell;

use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use rayon::prelude::*;

use crate::encoding::Encoded;
use crate::error::{Error, Result};
use crate::likelihood::{Block, Scales};
use crate::matrix::{beside, select_rows};
use crate::pilot::Sample;

/// A block costs the cube of its rows, so the blocks are small and taken as independent.
const BLOCK_ROWS: usize = 300;
const MAX_BLOCKS: usize = 6;
const EVALUATIONS: usize = 30;
/// Prior standard deviations of a log scale: the part that an input's terms share, and a term's own.
const INPUT_DEVIATION: f64 = 1.0;
const TERM_DEVIATION: f64 = 0.8;
const COMMON_UNIT: f64 = 0.5;
const NOISE_UNIT: f64 = 0.2;
const LENGTH0: f64 = -0.5;
const LINE0: f64 = -0.7;
const BEND0: f64 = -1.2;
const AMP0: f64 = -0.5;

/// A log scale: its prior mean, plus a sum of parameters each times a factor.
struct LogScale {
    prior: f64,
    parts: Vec<(usize, f64)>,
}

/// The posterior. The first [`COMMON`] parameters are the levels of the inverse lengths, lines,
/// bends, amplitude, groups and noise. Then come one for each input and one for each term.
pub(crate) struct Posterior {
    blocks: Vec<Block>,
    /// In the order of the fields of [`Scales`].
    log_scales: Vec<LogScale>,
    parameters: usize,
}

const COMMON: usize = 6;

impl Posterior {
    pub fn new(encoded: &Encoded, sample: &Sample, response: &[f64], noise: f64) -> Self {
        let Encoded { coordinates, lines, bends } = encoded;
        let inputs = sample.x.ncols();
        let (mut log_scales, mut parameters) = (Vec::new(), COMMON + inputs);
        for (kind, (terms, level)) in
            [(coordinates, LENGTH0), (lines, LINE0), (bends, BEND0)].iter().enumerate()
        {
            let prior = level - 0.5 * (terms.input_of_term.len() as f64).ln();
            log_scales.extend(terms.term_of_column.iter().map(|&term| {
                let input = (COMMON + terms.input_of_term[term], INPUT_DEVIATION);
                let own = (parameters + term, TERM_DEVIATION);
                LogScale { prior, parts: vec![(kind, COMMON_UNIT), input, own] }
            }));
            parameters += terms.input_of_term.len();
        }
        let rest = [(AMP0, COMMON_UNIT), (noise.ln(), COMMON_UNIT), (noise.ln(), NOISE_UNIT)];
        log_scales.extend(
            (3..).zip(rest).map(|(at, (prior, unit))| LogScale { prior, parts: vec![(at, unit)] }),
        );

        let used = sample.len().min(BLOCK_ROWS * MAX_BLOCKS);
        let count = used.div_ceil(BLOCK_ROWS);
        // The rows of a group are not independent, so they share a block where they can.
        let mut order: Vec<usize> = (0..used).collect();
        if let Some(groups) = &sample.folds.groups {
            order.sort_by_key(|&row| groups[row]);
        }
        let block = |rows: &[usize]| {
            let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect();
            let [coordinates, lines, bends] =
                [coordinates, lines, bends].map(|terms| select_rows(terms.values.as_ref(), rows));
            let groups = sample.folds.groups.as_ref();
            Block {
                coordinates,
                additive: beside(&[lines.as_ref(), bends.as_ref()]),
                response: pick(response),
                weights: pick(&sample.weights),
                groups: groups.map(|groups| rows.iter().map(|&row| groups[row]).collect()),
            }
        };
        let blocks = order.chunks(used.div_ceil(count)).map(block).collect();
        Self { blocks, log_scales, parameters }
    }

    /// The best scales that a fixed number of steps of L-BFGS finds.
    pub fn mode(&self, proceed: &dyn Fn(f64) -> bool) -> Result<Scales> {
        let start = vec![0.0; self.parameters];
        let search = Search { posterior: self, proceed, visited: RefCell::default() };
        // The search ends in an error when its budget is spent, or a step fails. Either way the best
        // point visited is the answer.
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), 20);
        let _ = Executor::new(&search, solver).configure(|state| state.param(start.clone())).run();
        if !proceed(1.0) {
            return Err(Error::Cancelled);
        }
        let visited = search.visited.into_inner().into_iter().map(|(at, value, _)| (value, at));
        let best = crate::matrix::least([(f64::INFINITY, start)].into_iter().chain(visited)).1;
        Ok(self.scales(&best))
    }

    fn scales(&self, parameters: &[f64]) -> Scales {
        let mut values = self.log_scales.iter().map(|LogScale { prior, parts }| {
            let shift: f64 = parts.iter().map(|&(at, factor)| parameters[at] * factor).sum();
            (prior + shift).clamp(-20.0, 6.0).exp()
        });
        let first = &self.blocks[0];
        let inverse_lengths = values.by_ref().take(first.coordinates.ncols()).collect();
        let additive_scales = values.by_ref().take(first.additive.ncols()).collect();
        let [amplitude, group, noise] = [(); 3].map(|()| values.next().unwrap_or(1.0));
        Scales { inverse_lengths, additive_scales, amplitude, group, noise }
    }

    /// Minus the log posterior, and its gradient.
    fn evaluate(&self, parameters: &[f64]) -> Option<(f64, Vec<f64>)> {
        let scales = self.scales(parameters);
        let blocks: Option<Vec<_>> = self.blocks.par_iter().map(|b| b.deviance(&scales)).collect();
        let precision = |at: usize| if at < COMMON { COMMON_PRECISION } else { 1.0 };
        let mut gradient: Vec<f64> =
            parameters.iter().enumerate().map(|(at, value)| precision(at) * value).collect();
        let mut value = gradient.iter().zip(parameters).map(|(g, p)| g * p / 2.0).sum::<f64>();
        for (deviance, slopes) in blocks? {
            value += deviance;
            let rest = [slopes.amplitude, slopes.group, slopes.noise];
            let slopes = slopes.inverse_lengths.iter().chain(&slopes.additive_scales).chain(&rest);
            for (slope, scale) in slopes.zip(&self.log_scales) {
                scale.parts.iter().for_each(|&(at, factor)| gradient[at] += slope * factor);
            }
        }
        (value + gradient.iter().sum::<f64>()).is_finite().then_some((value, gradient))
    }
}
const COMMON_PRECISION: f64 = 0.1;
const TOLERANCE: f64 = 0.002;

/// Parameters, the value there, and its gradient.
type Visit = (Vec<f64>, f64, Vec<f64>);

/// The posterior as the optimiser sees it. It asks for a value and a gradient separately.
struct Search<'a> {
    posterior: &'a Posterior,
    proceed: &'a dyn Fn(f64) -> bool,
    visited: RefCell<Vec<Visit>>,
}

impl Search<'_> {
    fn visit(&self, at: &[f64]) -> Result<(f64, Vec<f64>), argmin::core::Error> {
        let mut visited = self.visited.borrow_mut();
        if visited.last().is_none_or(|last| last.0 != at) {
            let rows: usize = self.posterior.blocks.iter().map(|block| block.response.len()).sum();
            let best = |count: usize| visited[..count].iter().map(|v| v.1).fold(f64::MAX, f64::min);
            let count = visited.len();
            let settled = count > 8 && best(count - 4) - best(count) < TOLERANCE * rows as f64;
            let done = count as f64 / EVALUATIONS as f64;
            let wanted = !settled && done < 1.0 && (self.proceed)(done);
            let found = wanted.then(|| self.posterior.evaluate(at)).flatten();
            let (value, gradient) = found.ok_or(Error::Cancelled)?;
            visited.push((at.to_vec(), value, gradient));
        }
        // The first step is the gradient itself, which this gives a length of 1.
        let unit = visited[0].2.iter().map(|g| g * g).sum::<f64>().sqrt().max(1.0);
        let (_, value, gradient) = &visited[visited.len() - 1];
        Ok((value / unit, gradient.iter().map(|g| g / unit).collect()))
    }
}

impl CostFunction for &Search<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, at: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.visit(at)?.0)
    }
}

impl Gradient for &Search<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, at: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        Ok(self.visit(at)?.1)
    }
}
