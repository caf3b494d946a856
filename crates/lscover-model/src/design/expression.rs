//! Arithmetic on a row's numbers, as in `log(x + 1)`.

use ndarray::{Array1, ArrayView2};
use serde::{Deserialize, Serialize};

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Function {
    Log,
    Log1p,
    Log2,
    Log10,
    Sqrt,
    Exp,
    Abs,
    Sin,
    Cos,
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.trim_start_matches("np.").trim_start_matches("numpy.") {
            "log" => Self::Log,
            "log1p" => Self::Log1p,
            "log2" => Self::Log2,
            "log10" => Self::Log10,
            "sqrt" => Self::Sqrt,
            "exp" => Self::Exp,
            "abs" => Self::Abs,
            "sin" => Self::Sin,
            "cos" => Self::Cos,
            _ => return None,
        })
    }

    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Log => x.ln(),
            Self::Log1p => x.ln_1p(),
            Self::Log2 => x.log2(),
            Self::Log10 => x.log10(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => x.exp(),
            Self::Abs => x.abs(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
        }
    }

    /// The inverse, if the function increases. Below the function's range it gives its least value.
    pub fn inverse(self) -> Option<fn(f64) -> f64> {
        match self {
            Self::Log => Some(f64::exp),
            Self::Log1p => Some(f64::exp_m1),
            Self::Log2 => Some(f64::exp2),
            Self::Log10 => Some(|z| 10_f64.powf(z)),
            Self::Sqrt => Some(|z| z.max(0.0).powi(2)),
            Self::Exp => Some(|z| z.max(0.0).ln()),
            Self::Abs | Self::Sin | Self::Cos => None,
        }
    }
}

/// A function of two numbers. A comparison gives 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    Least,
    Greatest,
}

impl Operator {
    pub fn named(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "^" => Self::Power,
            "<" => Self::Less,
            "<=" => Self::AtMost,
            ">" => Self::Greater,
            ">=" => Self::AtLeast,
            "==" => Self::Equal,
            "!=" => Self::Unequal,
            "pmin" | "np.minimum" => Self::Least,
            "pmax" | "np.maximum" => Self::Greatest,
            _ => return None,
        })
    }

    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            // A comparison or a power of 0 would hide a value outside a function's domain.
            _ if !(a.is_finite() && b.is_finite()) => f64::NAN,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power if b == 2.0 => a * a,
            Self::Power => a.powf(b),
            Self::Less => f64::from(a < b),
            Self::AtMost => f64::from(a <= b),
            Self::Greater => f64::from(a > b),
            Self::AtLeast => f64::from(a >= b),
            Self::Equal => f64::from(a == b),
            Self::Unequal => f64::from(a != b),
            Self::Least => a.min(b),
            Self::Greatest => a.max(b),
        }
    }
}

/// One step of an [`Expression`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Step {
    Variable(usize),
    Constant(f64),
    Function(Function),
    Operator(Operator),
}

/// Steps in postfix order: `log(x + 1)` is `x`, `1`, `+`, `log`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Expression(pub Vec<Step>);

impl Expression {
    pub fn of(variable: usize) -> Self {
        Self(vec![Step::Variable(variable)])
    }

    /// The variable, if the expression is nothing more.
    pub fn bare(&self) -> Option<usize> {
        if let [Step::Variable(variable)] = self.0[..] { Some(variable) } else { None }
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|step| if let Step::Variable(v) = step { Some(*v) } else { None })
    }

    pub fn renumbered(&self, mut number: impl FnMut(usize) -> usize) -> Self {
        let step =
            |&step| if let Step::Variable(v) = step { Step::Variable(number(v)) } else { step };
        Self(self.0.iter().map(step).collect())
    }

    /// Whether each step finds its operands, and one value is left.
    pub fn is_well_formed(&self) -> bool {
        let depth = self.0.iter().try_fold(0_usize, |depth, step| match step {
            Step::Variable(_) | Step::Constant(_) => Some(depth + 1),
            Step::Function(_) => (depth >= 1).then_some(depth),
            Step::Operator(_) => (depth >= 2).then(|| depth - 1),
        });
        depth == Some(1)
    }

    /// The value for each record. It is not finite where a cell is missing or outside a domain.
    pub fn evaluate(&self, records: ArrayView2<'_, f64>) -> Array1<f64> {
        const WELL_FORMED: &str = "checked on parsing and on loading";
        let mut stack: Vec<Array1<f64>> = Vec::new();
        for &step in &self.0 {
            let values = match step {
                Step::Variable(variable) => records.column(variable).to_owned(),
                Step::Constant(value) => Array1::from_elem(records.nrows(), value),
                Step::Function(function) => {
                    stack.pop().expect(WELL_FORMED).mapv_into(|x| function.apply(x))
                }
                Step::Operator(operator) => {
                    let right = stack.pop().expect(WELL_FORMED);
                    let mut left = stack.pop().expect(WELL_FORMED);
                    left.zip_mut_with(&right, |a, &b| *a = operator.apply(*a, b));
                    left
                }
            };
            stack.push(values);
        }
        stack.pop().expect(WELL_FORMED)
    }

    /// For an increasing function of one variable, the steps that undo it, outermost first.
    pub fn undoing(&self) -> Option<Vec<Undo>> {
        enum Part {
            Constant(f64),
            Variable,
        }
        let (mut stack, mut steps) = (Vec::new(), Vec::new());
        for &step in &self.0 {
            let part = match step {
                Step::Variable(_) => Part::Variable,
                Step::Constant(value) => Part::Constant(value),
                Step::Function(function) => match stack.pop()? {
                    Part::Constant(value) => Part::Constant(function.apply(value)),
                    Part::Variable => {
                        steps.push(Undo::Apply(function.inverse()?));
                        Part::Variable
                    }
                },
                Step::Operator(operator) => match (stack.pop()?, stack.pop()?) {
                    (Part::Constant(b), Part::Constant(a)) => Part::Constant(operator.apply(a, b)),
                    (Part::Constant(c), Part::Variable) => {
                        steps.push(Undo::of(operator, c)?);
                        Part::Variable
                    }
                    (Part::Variable, Part::Constant(c))
                        if matches!(operator, Operator::Add | Operator::Multiply) =>
                    {
                        steps.push(Undo::of(operator, c)?);
                        Part::Variable
                    }
                    (Part::Variable, _) => return None,
                },
            };
            stack.push(part);
        }
        steps.reverse();
        matches!(stack[..], [Part::Variable]).then_some(steps)
    }
}

/// One step back from a transformed response.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Undo {
    Apply(fn(f64) -> f64),
    Shift(f64),
    Scale(f64),
    Root(f64),
}

impl Undo {
    /// Undoes `variable operator constant`, if that increases with the variable.
    fn of(operator: Operator, constant: f64) -> Option<Self> {
        match operator {
            _ if !constant.is_finite() => None,
            Operator::Add => Some(Self::Shift(-constant)),
            Operator::Subtract => Some(Self::Shift(constant)),
            Operator::Multiply if constant > 0.0 => Some(Self::Scale(constant.recip())),
            Operator::Divide if constant > 0.0 => Some(Self::Scale(constant)),
            // A whole power is defined below 0 too, where it may fall.
            Operator::Power if constant > 0.0 && constant.fract() != 0.0 => {
                Some(Self::Root(constant))
            }
            _ => None,
        }
    }

    pub fn apply(self, z: f64) -> f64 {
        match self {
            Self::Apply(inverse) => inverse(z),
            Self::Shift(shift) => z + shift,
            Self::Scale(scale) => z * scale,
            Self::Root(power) => z.max(0.0).powf(power.recip()),
        }
    }
}
