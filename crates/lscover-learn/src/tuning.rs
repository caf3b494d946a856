//! The scales of the smooth features: the mode of their posterior, given blocks of the pilot.

use std::cell::RefCell;

use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use faer::Mat;
use rayon::prelude::*;

use crate::encoding::Encoded;
use crate::error::{Error, Result};
use crate::likelihood::{Block, Scales, Workspace};
use crate::matrix::{beside, least, select_rows};
use crate::pilot::Sample;

/// A block costs the cube of its rows, so the blocks are small and taken as independent.
const BLOCK_ROWS: usize = 320;
const TUNING_ROWS: usize = 1100;
/// A random block of a large pilot is too sparse to show fine detail. This many are neighbourhoods.
const LOCAL_BLOCKS: usize = 2;
const EVALUATIONS: usize = 30;
/// The search stops when four evaluations gain less log likelihood than this for each row.
const TOLERANCE: f64 = 0.001;

/// The prior means of the logarithms of the inverse lengths, lines and bends, if there were one of each.
const PRIOR_LEVELS: [f64; 3] = [-0.5, -0.7, -1.2];
const PRIOR_AMPLITUDE: f64 = -0.9;
const PRIOR_ROUGHNESS: f64 = -1.5;
/// Prior standard deviations of a log scale: the part that an input's terms share, and a term's own.
const INPUT_DEVIATION: f64 = 0.7;
const TERM_DEVIATION: f64 = 0.8;
/// The parameters that many scales share, or that the data fix sharply, move in smaller units.
const COMMON_UNIT: f64 = 0.5;
const NOISE_UNIT: f64 = 0.2;
/// The prior precision of the [`COMMON`] parameters. That of the others is 1.
const COMMON_PRECISION: f64 = 0.1;

/// What a linear model found: the standard deviations of its errors and of its slopes.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub noise: f64,
    pub slope: f64,
}

/// A log scale: its prior mean, plus a sum of parameters each times a factor.
struct LogScale {
    prior: f64,
    parts: Vec<(usize, f64)>,
}

/// The posterior. The first [`COMMON`] parameters are the levels of the inverse lengths, lines,
/// bends, amplitude, roughness, groups and noise. Then come one for each input and one for each term.
pub(crate) struct Posterior {
    blocks: Vec<Block>,
    /// In the order of the fields of [`Scales`].
    log_scales: Vec<LogScale>,
    parameters: usize,
}

const COMMON: usize = 7;

impl Posterior {
    pub fn new(encoded: &Encoded, sample: &Sample, response: &[f64], start: Start) -> Self {
        let Encoded { coordinates, lines, bends } = encoded;
        let inputs = sample.x.ncols();
        let (mut log_scales, mut parameters) = (Vec::new(), COMMON + inputs);
        // With many inputs for the rows, freely chosen scales would fit the noise.
        let freedom =
            (1.0 + 3.0 * inputs as f64 / sample.len().min(TUNING_ROWS) as f64).powf(-0.25);
        for (kind, terms) in [coordinates, lines, bends].into_iter().enumerate() {
            let mut prior = PRIOR_LEVELS[kind] - 0.5 * (terms.input_of_term.len() as f64).ln();
            // Collinear inputs can need slopes far above the usual ones.
            if std::ptr::eq(terms, lines) {
                prior = prior.max((start.slope / 2.0).min(100.0).ln());
            }
            log_scales.extend(terms.term_of_column.iter().map(|&term| {
                let input = (COMMON + terms.input_of_term[term], freedom * INPUT_DEVIATION);
                let own = (parameters + term, freedom * TERM_DEVIATION);
                LogScale { prior, parts: vec![(kind, COMMON_UNIT), input, own] }
            }));
            parameters += terms.input_of_term.len();
        }
        let noise = (0.7 * start.noise).ln();
        let rest = [
            (PRIOR_AMPLITUDE, COMMON_UNIT),
            (PRIOR_ROUGHNESS, 1.0),
            (noise, COMMON_UNIT),
            (noise, NOISE_UNIT),
        ];
        log_scales.extend(
            (3..).zip(rest).map(|(at, (prior, unit))| LogScale { prior, parts: vec![(at, unit)] }),
        );

        let block = |rows: &Vec<usize>| {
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
        let blocks = rows_of_blocks(&coordinates.values, sample).iter().map(block).collect();
        Self { blocks, log_scales, parameters }
    }

    /// The best scales that L-BFGS finds within its budget.
    pub fn mode(&self, proceed: &dyn Fn(f64) -> bool) -> Result<Scales> {
        let start = vec![0.0; self.parameters];
        let workspaces = RefCell::new(self.workspaces());
        let search = Search { posterior: self, proceed, workspaces, visited: RefCell::default() };
        // The search ends in an error when its budget is spent, or a step fails. Either way the best
        // point visited is the answer.
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), 20);
        let _ = Executor::new(&search, solver).configure(|state| state.param(start.clone())).run();
        if !proceed(1.0) {
            return Err(Error::Cancelled);
        }
        let visited = search.visited.into_inner().into_iter().map(|(at, value, _)| (value, at));
        let best = least([(f64::INFINITY, start)].into_iter().chain(visited)).1;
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
        let [amplitude, roughness, group, noise] = [(); 4].map(|()| values.next().unwrap_or(1.0));
        Scales { inverse_lengths, additive_scales, amplitude, roughness, group, noise }
    }

    fn workspaces(&self) -> Vec<Workspace> {
        self.blocks.par_iter().map(Block::workspace).collect()
    }

    /// Minus the log posterior, and its gradient.
    fn evaluate(
        &self,
        parameters: &[f64],
        workspaces: &mut [Workspace],
    ) -> Option<(f64, Vec<f64>)> {
        let scales = self.scales(parameters);
        let blocks: Option<Vec<_>> = self
            .blocks
            .par_iter()
            .zip(workspaces)
            .map(|(b, own)| b.deviance(&scales, own))
            .collect();
        let precision = |at: usize| if at < COMMON { COMMON_PRECISION } else { 1.0 };
        let mut gradient: Vec<f64> =
            parameters.iter().enumerate().map(|(at, value)| precision(at) * value).collect();
        let mut value = gradient.iter().zip(parameters).map(|(g, p)| g * p / 2.0).sum::<f64>();
        for (deviance, slopes) in blocks? {
            value += deviance;
            let rest = [slopes.amplitude, slopes.roughness, slopes.group, slopes.noise];
            let slopes = slopes.inverse_lengths.iter().chain(&slopes.additive_scales).chain(&rest);
            for (slope, scale) in slopes.zip(&self.log_scales) {
                scale.parts.iter().for_each(|&(at, factor)| gradient[at] += slope * factor);
            }
        }
        (value + gradient.iter().sum::<f64>()).is_finite().then_some((value, gradient))
    }
}

fn rows_of_blocks(coordinates: &Mat<f64>, sample: &Sample) -> Vec<Vec<usize>> {
    let used = sample.len().min(TUNING_ROWS);
    let size = used.div_ceil(used.div_ceil(BLOCK_ROWS));
    // The rows of a group are not independent, so they share a block where they can.
    let mut order: Vec<usize> = (0..sample.len()).collect();
    if let Some(groups) = &sample.folds.groups {
        order.sort_by_key(|&row| groups[row]);
    }
    let mut blocks: Vec<Vec<usize>> = order[..used].chunks(size).map(<[usize]>::to_vec).collect();
    for block in blocks.iter_mut().take(if used < sample.len() { LOCAL_BLOCKS } else { 0 }) {
        let mut squares = vec![0.0; sample.len()];
        for values in (0..coordinates.ncols()).map(|j| coordinates.col_as_slice(j)) {
            squares
                .iter_mut()
                .zip(values)
                .for_each(|(sum, x)| *sum += (x - values[block[0]]).powi(2));
        }
        order.sort_by(|&a, &b| squares[a].total_cmp(&squares[b]).then(a.cmp(&b)));
        *block = order[..size].to_vec();
    }
    blocks
}

/// Parameters, the value there, and its gradient.
type Visit = (Vec<f64>, f64, Vec<f64>);

/// The posterior as the optimiser sees it. It asks for a value and a gradient separately.
struct Search<'a> {
    posterior: &'a Posterior,
    proceed: &'a dyn Fn(f64) -> bool,
    workspaces: RefCell<Vec<Workspace>>,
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
            let found = wanted
                .then(|| self.posterior.evaluate(at, &mut self.workspaces.borrow_mut()))
                .flatten();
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

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};
    use ndarray_rand::RandomExt;
    use ndarray_rand::rand_distr::StandardNormal;
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::encoding::Encoding;
    use crate::pilot::{Input, PilotRows};

    #[test]
    fn the_gradient_matches_finite_differences() {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        let mut x = Array2::<f64>::random_using((40, 3), StandardNormal, random);
        x.column_mut(2).mapv_inplace(|value| (value.abs() * 2.0).floor().min(2.0));
        x[(3, 0)] = f64::NAN;
        let y = x.column(1).mapv(f64::sin) + x.column(2);
        let weights = x.column(1).mapv(f64::exp);
        let groups: Vec<u32> = (0..40).map(|row| row % 7).collect();
        let inputs = [Input::Number, Input::Number, Input::Category { levels: 3 }];
        let (weights, groups) = (Some(weights.view()), Some(&groups[..]));
        let pilot = PilotRows { inputs: &inputs, x: x.view(), y: y.view(), weights, groups };
        let sample = Sample::of(&pilot).unwrap();
        let (encoding, effects) = Encoding::fit(&inputs, &sample, &sample.y);
        let encoded = encoding.encode(sample.x.as_ref(), effects.as_ref());
        let posterior =
            Posterior::new(&encoded, &sample, &sample.y, Start { noise: 0.5, slope: 0.1 });

        let at = Array1::<f64>::random_using(posterior.parameters, StandardNormal, random).to_vec();
        let workspaces = &mut posterior.workspaces();
        for (k, slope) in posterior.evaluate(&at, workspaces).unwrap().1.into_iter().enumerate() {
            let [below, above] = [-1e-4, 1e-4].map(|step| {
                let mut moved = at.clone();
                moved[k] += step;
                posterior.evaluate(&moved, workspaces).unwrap().0
            });
            let difference = (above - below) / 2e-4;
            assert!((slope - difference).abs() < 1e-5, "parameter {k}: {slope} and {difference}");
        }
    }
}
