//! From inputs as they come to bounded, standardised numbers.

use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

use crate::error::{Result, intact, moderate};
use crate::matrix::{column, from_columns, mean, moments, sorted};
use crate::pilot::{FOLDS, Input, Sample};
use crate::ridge::RidgePath;
use crate::warp::Warp;

/// The commonest levels of all the categories get an indicator, up to this many.
const MAX_INDICATORS: usize = 400;
const MAX_BENDS: usize = 300;
const BENDS_PER_INPUT: usize = 8;
const BEND_DECAY: f64 = 1.0;
const EFFECT_LEVELS: usize = 3;
const KERNEL_EFFECT_LEVELS: usize = 1000;
const BLEND: f64 = 1.0;

/// How each input is turned into numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Encoding(Vec<Coding>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Coding {
    Number {
        /// Standardises the values, for their straight-line effect. A missing value becomes 0.
        straight: Warp,
        /// Also takes out their skew, for the kernel and the bends.
        symmetric: Warp,
        /// How many Chebyshev polynomials of the symmetric value, squashed into (−1, 1), are features.
        bends: usize,
        /// Whether an indicator marks the missing values.
        marks_missing: bool,
    },
    Category {
        /// How many levels the pilot has. That code is an unseen level, and the next a missing one.
        levels: usize,
        /// The codes that have an indicator.
        indicated: Vec<usize>,
        /// Each code's shrunken mean response. It puts the levels in order for the trees.
        effects: Option<Vec<f64>>,
        /// Whether the effect is a smooth feature too, as it is when some levels lack an indicator.
        effect_is_feature: bool,
    },
}

/// Columns made from the inputs, in terms that share one prior scale.
pub(crate) struct Terms {
    pub values: Mat<f64>,
    /// The term of each column, numbered from 0 in the order of the columns.
    pub term_of_column: Vec<usize>,
    pub input_of_term: Vec<usize>,
}

/// Some rows, encoded.
pub(crate) struct Encoded {
    /// Where the kernel measures distances.
    pub coordinates: Terms,
    /// Straight-line effects and indicators.
    pub lines: Terms,
    /// Curved effects of one input each.
    pub bends: Terms,
}

#[derive(Default)]
struct TermsBuilder {
    columns: Vec<Vec<f64>>,
    term_of_column: Vec<usize>,
    input_of_term: Vec<usize>,
}

impl TermsBuilder {
    fn add(&mut self, input: usize, columns: Vec<Vec<f64>>) {
        if !columns.is_empty() {
            self.term_of_column.extend(columns.iter().map(|_| self.input_of_term.len()));
            self.input_of_term.push(input);
            self.columns.extend(columns);
        }
    }

    fn finish(self, rows: usize) -> Terms {
        let Self { columns, term_of_column, input_of_term } = self;
        Terms { values: from_columns(rows, &columns), term_of_column, input_of_term }
    }
}

impl Encoding {
    /// The encoding, and the [`Self::effects`] of the pilot's rows, each from the other folds alone.
    pub fn fit(inputs: &[Input], sample: &Sample, response: &[f64]) -> (Self, Mat<f64>) {
        let numbers = inputs.iter().filter(|&&input| input == Input::Number).count();
        let most_bends = (MAX_BENDS / numbers.max(1)).min(BENDS_PER_INPUT);
        let coding = |(j, &input): (usize, &Input)| match input {
            Input::Number => Coding::number(sample.x.col_as_slice(j), most_bends),
            Input::Category { levels } => Coding::Category {
                levels,
                indicated: vec![],
                effects: None,
                effect_is_feature: false,
            },
        };
        let mut encoding = Self(inputs.iter().enumerate().map(coding).collect());
        if numbers == inputs.len() {
            return (encoding, Mat::zeros(sample.len(), 0));
        }

        // A level's effect is measured on what the numeric inputs leave unexplained.
        let no_effects = Mat::zeros(sample.len(), 0);
        let lines = encoding.encode(sample.x.as_ref(), no_effects.as_ref()).lines.values;
        let path = RidgePath::new(lines, &sample.weights, true, &sample.folds, 0.0);
        let left = path.residuals(column(response), 1.0 + 0.02 * sample.len() as f64);

        encoding.indicate_common_levels(sample);
        let mut held_out = Vec::new();
        for (j, coding) in encoding.0.iter_mut().enumerate() {
            if let Coding::Category { levels, effects, .. } = coding
                && *levels >= EFFECT_LEVELS
            {
                let codes: Vec<_> =
                    sample.x.col(j).iter().map(|&cell| code(cell, *levels)).collect();
                let (all, folded) =
                    level_effects(&codes, *levels + 2, left.col_as_slice(0), sample);
                *effects = Some(all);
                held_out.push(folded);
            }
        }
        (encoding, from_columns(sample.len(), &held_out))
    }

    fn indicate_common_levels(&mut self, sample: &Sample) {
        let mut seen = Vec::new();
        for (j, coding) in self.0.iter().enumerate() {
            if let Coding::Category { levels, .. } = *coding {
                let mut counts = vec![0_usize; levels + 2];
                sample.x.col(j).iter().for_each(|&cell| counts[code(cell, levels)] += 1);
                let present = counts.into_iter().enumerate().filter(|&(_, count)| count > 0);
                seen.extend(present.map(|(code, count)| (std::cmp::Reverse(count), j, code)));
            }
        }
        seen.sort_unstable();
        for (rank, (_, j, code)) in seen.into_iter().enumerate() {
            if let Coding::Category { levels, indicated, effect_is_feature, .. } = &mut self.0[j] {
                if rank < MAX_INDICATORS {
                    indicated.push(code);
                }
                *effect_is_feature |= rank >= MAX_INDICATORS || *levels > KERNEL_EFFECT_LEVELS;
            }
        }
    }

    /// The effect of each row's level, one column a category that has effects.
    pub fn effects(&self, x: MatRef<'_, f64>) -> Mat<f64> {
        let of_input = |(j, coding): (usize, &Coding)| match coding {
            Coding::Category { levels, effects: Some(effects), .. } => {
                Some(x.col(j).iter().map(|&cell| effects[code(cell, *levels)]).collect())
            }
            _ => None,
        };
        let columns: Vec<Vec<f64>> = self.0.iter().enumerate().filter_map(of_input).collect();
        from_columns(x.nrows(), &columns)
    }

    pub fn encode(&self, x: MatRef<'_, f64>, effects: MatRef<'_, f64>) -> Encoded {
        let [mut coordinates, mut lines, mut curves] = <[TermsBuilder; 3]>::default();
        let mut effects = effects.col_iter();
        for (j, coding) in self.0.iter().enumerate() {
            let each =
                |map: &dyn Fn(f64) -> f64| x.col(j).iter().map(|&v| map(v)).collect::<Vec<_>>();
            let mut shared = Vec::new();
            match coding {
                Coding::Number { straight, symmetric, bends, marks_missing } => {
                    let standard = |warp: &Warp| {
                        each(&|v| if v.is_nan() { 0.0 } else { warp.forward(v).clamp(-1e6, 1e6) })
                    };
                    let (line, even) = (standard(straight), standard(symmetric));
                    curves.add(j, chebyshev(&even, *bends));
                    let near = even
                        .iter()
                        .zip(&line)
                        .map(|(v, l)| (BLEND * v + (1.0 - BLEND) * l).clamp(-8.0, 8.0))
                        .collect();
                    coordinates.add(j, vec![near]);
                    lines.add(j, vec![line]);
                    if *marks_missing {
                        shared.push(vec![each(&|v| if v.is_nan() { 2.0 } else { 0.0 })]);
                    }
                }
                Coding::Category { levels, indicated, effects: known, effect_is_feature } => {
                    let codes: Vec<_> = x.col(j).iter().map(|&cell| code(cell, *levels)).collect();
                    let indicator =
                        |level| codes.iter().map(|code| f64::from(code == level)).collect();
                    shared.push(indicated.iter().map(indicator).collect());
                    let effect = known.as_ref().and_then(|_| effects.next());
                    if let Some(effect) = effect.filter(|_| *effect_is_feature) {
                        shared.push(vec![effect.iter().copied().collect()]);
                    }
                }
            }
            for columns in shared {
                coordinates.add(j, columns.clone());
                lines.add(j, columns);
            }
        }
        let [coordinates, lines, bends] = [coordinates, lines, curves].map(|t| t.finish(x.nrows()));
        Encoded { coordinates, lines, bends }
    }

    pub fn inputs(&self) -> usize {
        self.0.len()
    }

    pub fn validate(&self, inputs: &[Input]) -> Result<()> {
        intact("list of inputs", self.0.len() == inputs.len())?;
        self.0.iter().zip(inputs).try_for_each(|(coding, &input)| match coding {
            Coding::Number { straight, symmetric, bends, .. } => {
                intact("list of inputs", input == Input::Number && *bends <= 64)?;
                straight.validate().and(symmetric.validate())
            }
            Coding::Category { levels, effects, .. } => {
                let fits = |effects: &Vec<f64>| {
                    effects.len().checked_sub(2) == Some(*levels) && moderate(effects)
                };
                let same = input == Input::Category { levels: *levels };
                intact("levels", same && effects.as_ref().is_none_or(fits))
            }
        })
    }
}

impl Coding {
    fn number(values: &[f64], most_bends: usize) -> Self {
        let mut distinct = sorted(values.iter().copied());
        distinct.dedup();
        let straight = Warp::straight(values);
        let curved = distinct.len() > 2;
        Self::Number {
            symmetric: if curved { straight.symmetric(values) } else { straight.clone() },
            straight,
            bends: if curved { most_bends.min(distinct.len() - 1) } else { 0 },
            marks_missing: values.iter().any(|value| value.is_nan()),
        }
    }
}

fn code(cell: f64, levels: usize) -> usize {
    if cell.is_nan() { levels.saturating_add(1) } else { (cell as usize).min(levels) }
}

/// Chebyshev polynomials of the squashed values, damped so that the prior prefers smooth curves.
fn chebyshev(values: &[f64], count: usize) -> Vec<Vec<f64>> {
    let squashed: Vec<f64> = values.iter().map(|v| v / (v * v + SQUASH).sqrt()).collect();
    let (mut before, mut current) = (vec![1.0; values.len()], squashed.clone());
    let next = |degree: usize| {
        let damping = (degree as f64).powf(-BEND_DECAY);
        let damped = current.iter().map(|value| value * damping).collect();
        for ((before, current), t) in before.iter_mut().zip(&mut current).zip(&squashed) {
            (*before, *current) = (*current, 2.0 * t * *current - *before);
        }
        damped
    };
    (1..=count).map(next).collect()
}
const SQUASH: f64 = 3.0;

/// The best linear predictor of each code's effect, from all the rows; and each row's, from the other
/// folds. Both are in units of the standard deviation of the responses.
fn level_effects(
    codes: &[usize],
    count: usize,
    y: &[f64],
    sample: &Sample,
) -> (Vec<f64>, Vec<f64>) {
    let unit = moments(y).1.max(1e-9);
    let totals = |without: usize| {
        let mut totals = vec![(0.0, 0.0); count];
        for row in (0..y.len()).filter(|&row| sample.folds.of_row[row] != without) {
            totals[codes[row]].0 += sample.weights[row] * y[row] / unit;
            totals[codes[row]].1 += sample.weights[row];
        }
        totals
    };
    let by_fold: Vec<_> = (0..FOLDS).map(totals).collect();
    let shrunk = |(sum, weight): (f64, f64), shrinkage: f64| sum / (weight + shrinkage);
    let held_out = |shrinkage: f64| -> Vec<f64> {
        let rows = codes.iter().zip(&sample.folds.of_row);
        rows.map(|(&code, &fold)| shrunk(by_fold[fold][code], shrinkage)).collect()
    };
    let loss = |shrinkage: f64| {
        let errors = held_out(shrinkage).into_iter().zip(y).map(|(effect, y)| y / unit - effect);
        (mean(errors.map(|error| error * error)), shrinkage)
    };
    let shrinkage = crate::matrix::least([30.0, 10.0, 3.0, 1.0, 0.3].map(loss)).1;
    (totals(FOLDS).into_iter().map(|total| shrunk(total, shrinkage)).collect(), held_out(shrinkage))
}

impl Encoded {
    /// How many coordinates, lines and bends there are.
    pub fn widths(&self) -> [usize; 3] {
        [&self.coordinates, &self.lines, &self.bends].map(|terms| terms.values.ncols())
    }
}
