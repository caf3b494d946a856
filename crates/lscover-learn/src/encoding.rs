//! From inputs as they come to bounded, standardised numbers.

use faer::{Mat, MatRef};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{Result, intact};
use crate::levels::Levels;
use crate::matrix::{column, from_columns, sorted};
use crate::pilot::{Input, Sample};
use crate::ridge::RidgePath;
use crate::warp::Warp;

/// The bends of all the inputs together, and of one.
const MAX_BENDS: usize = 300;
const BENDS_PER_INPUT: usize = 8;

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
    Category(Levels),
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

impl Encoded {
    /// How many coordinates, lines and bends there are.
    pub fn widths(&self) -> [usize; 3] {
        [&self.coordinates, &self.lines, &self.bends].map(|terms| terms.values.ncols())
    }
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
            Input::Category { levels } => Coding::Category(Levels::bare(levels)),
        };
        let mut encoding = Self(inputs.par_iter().enumerate().map(coding).collect());
        if numbers == inputs.len() {
            return (encoding, Mat::zeros(sample.len(), 0));
        }

        // A level's effect is measured on what the numeric inputs leave unexplained.
        let no_effects = Mat::zeros(sample.len(), 0);
        let lines = encoding.encode(sample.x.as_ref(), no_effects.as_ref()).lines.values;
        let path = RidgePath::new(lines, &sample.weights, true, &sample.folds, 0.0);
        let left = path.residuals(column(response), 1.0 + 0.02 * sample.len() as f64);

        let categories = encoding.0.iter_mut().enumerate().filter_map(|(j, coding)| match coding {
            Coding::Category(levels) => Some((j, levels)),
            Coding::Number { .. } => None,
        });
        let held_out = Levels::fit_all(categories.collect(), sample, left.col_as_slice(0));
        (encoding, from_columns(sample.len(), &held_out))
    }

    /// The effect of each row's level, one column a category that has effects.
    pub fn effects(&self, x: MatRef<'_, f64>) -> Mat<f64> {
        let of_input = |(j, coding): (usize, &Coding)| match coding {
            Coding::Category(levels) => levels.effects(x.col(j)),
            Coding::Number { .. } => None,
        };
        let columns: Vec<Vec<f64>> = self.0.iter().enumerate().filter_map(of_input).collect();
        from_columns(x.nrows(), &columns)
    }

    pub fn encode(&self, x: MatRef<'_, f64>, effects: MatRef<'_, f64>) -> Encoded {
        let [mut coordinates, mut lines, mut curves] = <[TermsBuilder; 3]>::default();
        let mut effects = effects.col_iter();
        for (j, coding) in self.0.iter().enumerate() {
            let mut shared = Vec::new();
            match coding {
                Coding::Number { straight, symmetric, bends, marks_missing } => {
                    let even = symmetric.bounded(x.col(j).iter());
                    curves.add(j, chebyshev(&even, *bends));
                    coordinates
                        .add(j, vec![even.iter().map(|value| value.clamp(-8.0, 8.0)).collect()]);
                    lines.add(j, vec![straight.bounded(x.col(j).iter())]);
                    if *marks_missing {
                        let mark = |value: &f64| if value.is_nan() { 2.0 } else { 0.0 };
                        shared.push(vec![x.col(j).iter().map(mark).collect()]);
                    }
                }
                Coding::Category(levels) => {
                    let effects = levels.effects.as_ref().and_then(|_| effects.next());
                    shared.extend(levels.terms(x.col(j), effects));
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
            Coding::Category(levels) => levels.validate(input),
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

/// Chebyshev polynomials of the squashed values, damped so that the prior prefers smooth curves.
fn chebyshev(values: &[f64], count: usize) -> Vec<Vec<f64>> {
    let squashed: Vec<f64> = values.iter().map(|v| v / (v * v + 3.0).sqrt()).collect();
    let (mut before, mut current) = (vec![1.0; values.len()], squashed.clone());
    let next = |degree: usize| {
        let damping = (degree as f64).recip();
        let damped = current.iter().map(|value| value * damping).collect();
        for ((before, current), t) in before.iter_mut().zip(&mut current).zip(&squashed) {
            (*before, *current) = (*current, 2.0 * t * *current - *before);
        }
        damped
    };
    (1..=count).map(next).collect()
}
