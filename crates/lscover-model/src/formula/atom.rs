//! The smallest parts of a formula's terms: a column, a function of columns, or a curve.

use lscover_columns::Names;

use super::syntax::{Mistake, Node, Syntax};
use crate::design::curve::{Curve, CurveRequest, MAX_DEGREE, MAX_KNOTS};
use crate::design::expression::{Expression, Function, Operator, Step};

const FUNCTIONS: &str =
    "log, log1p, log2, log10, sqrt, exp, abs, sin, cos, pmin, pmax, I, C, poly, bs, ns and s";

/// What a term is a product of. Its expression numbers the source's columns.
#[derive(Clone, Debug)]
pub(crate) struct Atom {
    pub label: String,
    pub expression: Expression,
    pub shape: Shape,
    /// Whether only `.`, or the default choice of features, brought it in.
    pub is_implied: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// A column as it is: numbers, or a category.
    Column,
    Category,
    Number,
    Curve(CurveRequest),
}

impl Atom {
    pub fn column(column: usize, names: &Names, is_implied: bool) -> Self {
        let label = names.shown[column].clone();
        Self { label, expression: Expression::of(column), shape: Shape::Column, is_implied }
    }

    pub fn parse(node: &Node<'_>, names: &Names) -> Result<Self, Mistake> {
        let (inner, shape) = match &node.syntax {
            Syntax::Name(_) | Syntax::Call("Q", _) => {
                return Ok(Self::column(column(node, names)?, names, false));
            }
            Syntax::Call("C" | "factor" | "as.factor", _) => {
                let [inner] = arguments(node, [&["x"]])?;
                let named = Self::column(column(required(node, inner)?, names)?, names, false);
                return Ok(Self { shape: Shape::Category, ..named });
            }
            Syntax::Call(name @ ("poly" | "bs" | "ns" | "cr" | "s"), _) => {
                let (inner, request) = curve(name, node)?;
                (required(node, inner)?, Shape::Curve(request))
            }
            _ => (node, Shape::Number),
        };
        let expression = expression(inner, names)?;
        if expression.variables().next().is_none() {
            return Err(inner.mistake("expected a column here"));
        }
        let label = node.text().split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Self { label, expression, shape, is_implied: false })
    }
}

fn column(node: &Node<'_>, names: &Names) -> Result<usize, Mistake> {
    match &node.syntax {
        Syntax::Name(name) => {
            let found =
                names.by_name(name).and_then(|found| found.ok_or_else(|| names.not_found(name)));
            found.map_err(|error| node.mistake(format!("the table {error}")))
        }
        Syntax::Call("Q", _) => column(required(node, arguments(node, [&["x"]])?[0])?, names),
        _ => Err(node.mistake("expected the name of a column")),
    }
}

fn expression(node: &Node<'_>, names: &Names) -> Result<Expression, Mistake> {
    let mut steps = Vec::new();
    compile(node, names, &mut steps)?;
    Ok(Expression(steps))
}

fn compile(node: &Node<'_>, names: &Names, steps: &mut Vec<Step>) -> Result<(), Mistake> {
    match &node.syntax {
        Syntax::Name("pi" | "np.pi") if column(node, names).is_err() => {
            steps.push(Step::Constant(std::f64::consts::PI));
        }
        Syntax::Name(_) if node.text().starts_with(['"', '\'']) => {
            return Err(
                node.mistake("text cannot be computed with; a category is a term by itself")
            );
        }
        Syntax::Name(_) | Syntax::Call("Q", _) => steps.push(Step::Variable(column(node, names)?)),
        Syntax::Number(value) => steps.push(Step::Constant(*value)),
        Syntax::Dot => return Err(node.mistake("`.` cannot stand inside a function")),
        Syntax::Negated(inner) => {
            compile(inner, names, steps)?;
            steps.extend([Step::Constant(-1.0), Step::Operator(Operator::Multiply)]);
        }
        Syntax::Chain(first, others) => {
            compile(first, names, steps)?;
            for (symbol, operand) in others {
                compile(operand, names, steps)?;
                let operator = Operator::named(symbol);
                let misplaced = || node.mistake("inside a function, write a product with `*`");
                steps.push(Step::Operator(operator.ok_or_else(misplaced)?));
            }
        }
        Syntax::Call(name, _) if let Some(operator) = Operator::named(name) => {
            for argument in arguments(node, [&["x"], &["y"]])? {
                compile(required(node, argument)?, names, steps)?;
            }
            steps.push(Step::Operator(operator));
        }
        Syntax::Call(name, _) => {
            let function = Function::named(name);
            if function.is_none() && *name != "I" {
                let known = format!(
                    "the functions are {FUNCTIONS}, and C and the curves stand inside no other"
                );
                return Err(node.mistake(format!("{name:?} is no function here; {known}")));
            }
            compile(required(node, arguments(node, [&["x"]])?[0])?, names, steps)?;
            steps.extend(function.map(Step::Function));
        }
    }
    Ok(())
}

type Argument<'n, 'a> = Option<&'n Node<'a>>;

/// A call's arguments, matched to parameters by position or by any of their names.
fn arguments<'n, 'a, const N: usize>(
    call: &'n Node<'a>,
    parameters: [&[&str]; N],
) -> Result<[Argument<'n, 'a>; N], Mistake> {
    let mut matched = [None; N];
    let Syntax::Call(_, given) = &call.syntax else { return Ok(matched) };
    for (position, (keyword, argument)) in given.iter().enumerate() {
        let named = |keyword| parameters.iter().position(|names| names.contains(&keyword));
        match keyword.map_or(Some(position), named).and_then(|slot| matched.get_mut(slot)) {
            Some(slot @ None) => *slot = Some(argument),
            _ => {
                let known = parameters.map(|names| names[0]).join(", ");
                return Err(
                    argument.mistake(format!("expected only the arguments {known}, once each"))
                );
            }
        }
    }
    Ok(matched)
}

fn required<'n, 'a>(call: &Node<'_>, argument: Argument<'n, 'a>) -> Result<&'n Node<'a>, Mistake> {
    argument.ok_or_else(|| call.mistake("expected a column between the brackets"))
}

fn curve<'n, 'a>(
    name: &str,
    call: &'n Node<'a>,
) -> Result<(Argument<'n, 'a>, CurveRequest), Mistake> {
    if name == "s" {
        return Ok((arguments(call, [&["x"]])?[0], CurveRequest::Smooth));
    }
    if name == "poly" {
        let [x, degree, raw] = arguments(call, [&["x"], &["degree"], &["raw"]])?;
        let degree = degree.map_or(Ok(1), whole_degree)?;
        let request = match raw.map(|raw| (raw, raw.text())) {
            None | Some((_, "F" | "FALSE" | "False")) => CurveRequest::Orthogonal { degree },
            Some((_, "T" | "TRUE" | "True")) => CurveRequest::Given(Curve::Powers { degree }),
            Some((raw, _)) => return Err(raw.mistake("expected True or False")),
        };
        return Ok((x, request));
    }
    let parameters: [&[&str]; 7] = [
        &["x"],
        &["df"],
        &["knots"],
        &["degree"],
        &["Boundary.knots"],
        &["lower_bound"],
        &["upper_bound"],
    ];
    let [x, df, knots, degree, both, lower, upper] = arguments(call, parameters)?;
    if let Some(df) = df {
        let advice = "give knots=[…], or write s(x), whose knots a pilot chooses";
        return Err(
            df.mistake(format!("knots taken from the data would void the guarantee; {advice}"))
        );
    }
    let mut knots = knots.map_or(Ok(Vec::new()), numbers)?;
    knots.sort_unstable_by(f64::total_cmp);
    let bounds = match both.map(numbers).transpose()?.as_deref() {
        None => [lower.map(number).transpose()?, upper.map(number).transpose()?],
        Some(&[low, high]) => [Some(low), Some(high)],
        Some(_) => return Err(call.mistake("expected two numbers in Boundary.knots")),
    };
    let all = |low, high| [&[low], &knots[..], &[high]].concat();
    let curve = match (name, bounds, degree.map_or(Ok(3), whole_degree)?) {
        ("bs", [Some(low), Some(high)], degree) => Curve::BSpline { degree, knots: all(low, high) },
        ("bs", _, degree) if knots.is_sorted_by(|a, b| a < b) => {
            return Ok((x, CurveRequest::BSpline { degree, knots, bounds }));
        }
        ("bs", _, degree) => Curve::BSpline { degree, knots },
        (_, [Some(low), Some(high)], 3) => Curve::Natural { knots: all(low, high) },
        _ => {
            let advice =
                "give Boundary.knots=[low, high], since the data's range would void the guarantee";
            return Err(
                call.mistake(format!("a natural spline is cubic and needs both bounds; {advice}"))
            );
        }
    };
    let invalid =
        format!("expected under {MAX_KNOTS} different knots, strictly between the bounds");
    if curve.is_valid() { Ok((x, CurveRequest::Given(curve))) } else { Err(call.mistake(invalid)) }
}

fn number(node: &Node<'_>) -> Result<f64, Mistake> {
    match &node.syntax {
        Syntax::Number(value) => Ok(*value),
        Syntax::Negated(inner) => Ok(-number(inner)?),
        _ => Err(node.mistake("expected a number")),
    }
}

fn numbers(node: &Node<'_>) -> Result<Vec<f64>, Mistake> {
    match &node.syntax {
        Syntax::Call("c", items) => items.iter().map(|(_, item)| number(item)).collect(),
        _ => Ok(vec![number(node)?]),
    }
}

pub(super) fn whole_degree(node: &Node<'_>) -> Result<usize, Mistake> {
    let value = number(node)?;
    let degree = (1..=MAX_DEGREE).find(|&degree| degree as f64 == value);
    degree.ok_or_else(|| node.mistake(format!("expected a whole number from 1 to {MAX_DEGREE}")))
}
