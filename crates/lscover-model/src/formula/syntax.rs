//! A formula's text to a tree, with R's precedence. What the operators mean is decided later,
//! since `*` crosses terms outside a function and multiplies numbers inside one.

use std::fmt;
use std::ops::Range;

/// Brackets, signs and powers may nest this deep, which keeps every walk of the tree on the stack.
const MAX_DEPTH: usize = 40;

/// The binary operators that associate to the left, loosest first.
const LEVELS: [&[&str]; 4] =
    [&["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/"], &[":"]];

/// Something wrong in a formula, and where.
#[derive(Clone, Debug)]
pub struct Mistake {
    formula: String,
    span: Range<usize>,
    message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |text: &str| textwrap::core::display_width(text);
        let shown = lscover_columns::text::printable;
        let indent = " ".repeat(width(&shown(&self.formula[..self.span.start])));
        let marks = "^".repeat(width(&shown(&self.formula[self.span.clone()])).max(1));
        write!(f, "in the formula, {}\n  {}\n  {indent}{marks}", self.message, shown(&self.formula))
    }
}

impl std::error::Error for Mistake {}

/// A part of a formula.
#[derive(Clone, Debug)]
pub(crate) struct Node<'a> {
    formula: &'a str,
    span: Range<usize>,
    pub syntax: Syntax<'a>,
}

#[derive(Clone, Debug)]
pub(crate) enum Syntax<'a> {
    Name(&'a str),
    Number(f64),
    /// The `.` that stands for every other column.
    Dot,
    /// A call, with each argument's keyword if it has one. `[1, 2]` is `c(1, 2)` and `{x}` is `I(x)`.
    Call(&'a str, Vec<(Option<&'a str>, Node<'a>)>),
    Negated(Box<Node<'a>>),
    /// Operators of one precedence, to be applied from the left.
    Chain(Box<Node<'a>>, Vec<(&'static str, Node<'a>)>),
}

impl<'a> Node<'a> {
    pub fn text(&self) -> &'a str {
        &self.formula[self.span.clone()]
    }

    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake { formula: self.formula.into(), span: self.span.clone(), message: message.into() }
    }
}

/// The two sides of `response ~ terms`.
pub(crate) fn parse(formula: &str) -> Result<(Node<'_>, Node<'_>), Mistake> {
    let mut parser = Parser { formula, at: 0, depth: 0 };
    let left = parser.chain(0)?;
    parser.expect("~", "`~` between the response and the terms")?;
    let right = parser.chain(0)?;
    match parser.rest() {
        "" => Ok((left, right)),
        _ => {
            Err(parser.unexpected("an operator such as `+`; a name with spaces needs `backticks`"))
        }
    }
}

struct Parser<'a> {
    formula: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// The text that is still to be read, after any spaces.
    fn rest(&self) -> &'a str {
        self.formula[self.at..].trim_start()
    }

    fn start(&self) -> usize {
        self.formula.len() - self.rest().len()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let start = self.start();
        self.at = start + length;
        &self.formula[start..self.at]
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest().starts_with(token) && !self.take(token.len()).is_empty()
    }

    fn expect(&mut self, token: &str, expected: &str) -> Result<(), Mistake> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    fn unexpected(&self, expected: &str) -> Mistake {
        let length = self.rest().chars().next().map_or(0, char::len_utf8);
        let span = self.start()..self.start() + length;
        Mistake { formula: self.formula.into(), span, message: format!("expected {expected}") }
    }

    fn node(&self, start: usize, syntax: Syntax<'a>) -> Node<'a> {
        Node { formula: self.formula, span: start..self.at, syntax }
    }

    fn chain(&mut self, level: usize) -> Result<Node<'a>, Mistake> {
        let Some(operators) = LEVELS.get(level) else { return self.signed() };
        let start = self.start();
        let (first, mut others) = (self.chain(level + 1)?, Vec::new());
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            others.push((operator, self.chain(level + 1)?));
        }
        Ok(match others.is_empty() {
            true => first,
            false => self.node(start, Syntax::Chain(Box::new(first), others)),
        })
    }

    fn signed(&mut self) -> Result<Node<'a>, Mistake> {
        if self.depth == MAX_DEPTH {
            return Err(self.unexpected(&format!("at most {MAX_DEPTH} levels of nesting")));
        }
        self.depth += 1;
        let start = self.start();
        let node = if self.eat("-") {
            let negated = Syntax::Negated(Box::new(self.signed()?));
            self.node(start, negated)
        } else if self.eat("+") {
            self.signed()?
        } else {
            let base = self.operand()?;
            match self.eat("^") || self.eat("**") {
                true => {
                    let power = Syntax::Chain(Box::new(base), vec![("^", self.signed()?)]);
                    self.node(start, power)
                }
                false => base,
            }
        };
        self.depth -= 1;
        Ok(node)
    }

    fn operand(&mut self) -> Result<Node<'a>, Mistake> {
        let (start, rest) = (self.start(), self.rest());
        if self.eat("splines::") {
            return self.signed();
        }
        let syntax = if self.eat("(") {
            let inner = self.chain(0)?;
            if self.rest().starts_with('|') {
                return Err(
                    self.unexpected("`)`; for subjects with effects of their own, give --group")
                );
            }
            self.expect(")", "`)`")?;
            inner.syntax
        } else if self.eat("[") {
            Syntax::Call("c", self.arguments("]")?)
        } else if self.eat("{") {
            Syntax::Call("I", self.arguments("}")?)
        } else if let Some(quote) = rest.chars().next().filter(|c| "`'\"".contains(*c)) {
            let end = rest[1..].find(quote);
            let length = end.ok_or_else(|| self.unexpected("this quote to be closed"))?;
            Syntax::Name(&self.take(length + 2)[1..=length])
        } else if let Some((number, length)) = leading_number(rest) {
            self.take(length);
            Syntax::Number(number)
        } else {
            match self.word() {
                "" => return Err(self.unexpected("a column, a number or a function")),
                "." => Syntax::Dot,
                name if self.eat("(") => Syntax::Call(name, self.arguments(")")?),
                name => Syntax::Name(name),
            }
        };
        Ok(self.node(start, syntax))
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        self.take(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()))
    }

    fn arguments(&mut self, closer: &str) -> Result<Vec<(Option<&'a str>, Node<'a>)>, Mistake> {
        let mut arguments = Vec::new();
        while !self.eat(closer) {
            if !arguments.is_empty() {
                self.expect(",", &format!("`,` or `{closer}`"))?;
            }
            let (before, word) = (self.at, self.word());
            let keyword = (!self.rest().starts_with("==") && self.eat("=")).then_some(word);
            if keyword.is_none() {
                self.at = before;
            }
            arguments.push((keyword, self.chain(0)?));
        }
        Ok(arguments)
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

/// The number that `text` starts with, and its length. `2nd` is a name.
fn leading_number(text: &str) -> Option<(f64, usize)> {
    if !text.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let ends = |&(at, c): &(usize, char)| {
        !(is_in_name(c) || ("+-".contains(c) && text[..at].ends_with(['e', 'E'])))
    };
    let length = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
    Some((text[..length].parse().ok().filter(|number: &f64| number.is_finite())?, length))
}
