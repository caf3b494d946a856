//! Formulas as R and formulaic write them: `log(price) ~ carat * cut + poly(depth, 2)`.

mod atom;
mod syntax;

use std::collections::BTreeSet;

pub(crate) use atom::{Atom, Shape};
use indexmap::IndexSet;
use lscover_columns::Names;
pub use syntax::Mistake;
use syntax::{Node, Syntax};

/// More products than any design can hold, so that `.^9` is refused at once.
const MAX_PRODUCTS: usize = 100_000;

/// A product of atoms, by their positions. The empty product is the intercept.
pub(crate) type Product = BTreeSet<usize>;

/// What is predicted, and from what.
#[derive(Clone, Debug, Default)]
pub(crate) struct Formula {
    pub responses: Vec<Atom>,
    pub atoms: Vec<Atom>,
    /// Main effects first, then the interactions of two atoms, and so on.
    pub terms: Vec<Product>,
    pub intercept: bool,
}

impl Formula {
    /// One term for each of `atoms`.
    pub fn additive(responses: Vec<Atom>, atoms: Vec<Atom>) -> Self {
        let terms = (0..atoms.len()).map(|atom| Product::from([atom])).collect();
        Self { responses, atoms, terms, intercept: true }
    }

    /// `.` stands for the columns in `free` that are no response.
    pub fn parse(text: &str, names: &Names, free: &[usize]) -> Result<Self, Mistake> {
        let (left, right) = syntax::parse(text)?;
        let responses = responses(&left, names)?;
        let taken: Vec<usize> = responses.iter().flat_map(|r| r.expression.variables()).collect();
        let mut expander = Expander { names, free, responses: &taken, atoms: Vec::new() };
        let mut terms = IndexSet::from([Product::new()]);
        expander.add(&right, &mut terms)?;
        let intercept = terms.shift_remove(&Product::new());
        let mut terms = Vec::from_iter(terms);
        terms.sort_by_key(Product::len);
        Ok(Self { responses, atoms: expander.atoms, terms, intercept })
    }

    /// The words of a formula, which help a reader to find a file's header.
    pub fn words(text: &str) -> Vec<String> {
        let is_separator = |c: char| !(c.is_alphanumeric() || c == '_' || c == '.');
        let parts = text.split('`').enumerate().flat_map(|(index, part)| match index % 2 {
            0 => {
                part.split(is_separator).filter(|word| word.contains(char::is_alphabetic)).collect()
            }
            _ => vec![part],
        });
        parts.map(str::to_owned).collect()
    }
}

fn responses(left: &Node<'_>, names: &Names) -> Result<Vec<Atom>, Mistake> {
    let nodes: Vec<&Node<'_>> = match &left.syntax {
        Syntax::Call("cbind", items) if !items.is_empty() => {
            items.iter().map(|item| &item.1).collect()
        }
        Syntax::Chain(first, others) if others.iter().all(|(operator, _)| *operator == "+") => {
            [&**first].into_iter().chain(others.iter().map(|other| &other.1)).collect()
        }
        _ => vec![left],
    };
    let response = |node: &Node<'_>| {
        let atom = Atom::parse(node, names)?;
        let is_number = matches!(atom.shape, Shape::Column | Shape::Number);
        (is_number && atom.expression.undoing().is_some()).then_some(atom).ok_or_else(|| {
            node.mistake("expected a column, or an increasing function of one such as log(y + 1)")
        })
    };
    nodes.into_iter().map(response).collect()
}

type Terms = IndexSet<Product>;

struct Expander<'a> {
    names: &'a Names,
    free: &'a [usize],
    responses: &'a [usize],
    atoms: Vec<Atom>,
}

impl Expander<'_> {
    /// Adds the terms of `node` to `terms`, and takes away those that it subtracts.
    fn add(&mut self, node: &Node<'_>, terms: &mut Terms) -> Result<(), Mistake> {
        match &node.syntax {
            Syntax::Number(0.0) => drop(terms.shift_remove(&Product::new())),
            Syntax::Negated(inner) => self.subtract(inner, terms)?,
            Syntax::Chain(first, others) if matches!(others[0].0, "+" | "-") => {
                self.add(first, terms)?;
                for (operator, operand) in others {
                    match *operator {
                        "+" => self.add(operand, terms)?,
                        _ => self.subtract(operand, terms)?,
                    }
                }
            }
            _ => terms.extend(self.expand(node)?),
        }
        Ok(())
    }

    fn subtract(&mut self, node: &Node<'_>, terms: &mut Terms) -> Result<(), Mistake> {
        if let Syntax::Number(0.0) = node.syntax {
            terms.insert(Product::new());
            return Ok(());
        }
        let unwanted = self.expand(node)?;
        terms.retain(|term| !unwanted.contains(term));
        Ok(())
    }

    fn expand(&mut self, node: &Node<'_>) -> Result<Terms, Mistake> {
        match &node.syntax {
            Syntax::Number(1.0) => Ok(Terms::from([Product::new()])),
            Syntax::Number(_) | Syntax::Negated(_) => {
                Err(node.mistake("expected a term; arithmetic goes inside I(…)"))
            }
            Syntax::Dot => {
                let (names, responses) = (self.names, self.responses);
                let others = self.free.iter().filter(|column| !responses.contains(column));
                Ok(others.map(|&column| self.term(Atom::column(column, names, true))).collect())
            }
            Syntax::Name(_) | Syntax::Call(..) => {
                let atom = Atom::parse(node, self.names)?;
                if atom.expression.variables().any(|column| self.responses.contains(&column)) {
                    return Err(node.mistake("the response cannot be a feature too"));
                }
                Ok(Terms::from([self.term(atom)]))
            }
            Syntax::Chain(_, others) if matches!(others[0].0, "+" | "-") => {
                let mut terms = Terms::new();
                self.add(node, &mut terms)?;
                Ok(terms)
            }
            Syntax::Chain(first, others) => {
                let first = self.expand(first)?;
                others.iter().try_fold(first, |left, (operator, right)| {
                    self.combine(left, operator, right, node)
                })
            }
        }
    }

    fn combine(
        &mut self,
        mut left: Terms,
        operator: &str,
        right: &Node<'_>,
        whole: &Node<'_>,
    ) -> Result<Terms, Mistake> {
        let cross = |left: &Terms, right: &Terms| -> Result<Terms, Mistake> {
            if left.len() * right.len() > MAX_PRODUCTS {
                return Err(whole.mistake("this makes more terms than a model can hold"));
            }
            Ok(left.iter().flat_map(|a| right.iter().map(move |b| a | b)).collect())
        };
        match operator {
            ":" => return cross(&left, &self.expand(right)?),
            "*" => {
                let right = self.expand(right)?;
                let products = cross(&left, &right)?;
                left.extend(right.into_iter().chain(products));
            }
            "/" => {
                let outer = Terms::from([left.iter().flatten().copied().collect::<Product>()]);
                left.extend(cross(&outer, &self.expand(right)?)?);
            }
            // R would drop the power without a word, and fit a straight line.
            "^" if left.len() == 1 => {
                return Err(
                    whole.mistake("`^` crosses the terms of a sum; for a power write I(x^2)")
                );
            }
            "^" => {
                let base = left.clone();
                for _ in 1..atom::whole_degree(right)? {
                    left.extend(cross(&left, &base)?);
                }
            }
            _ => return Err(whole.mistake("a comparison goes inside I(…)")),
        }
        Ok(left)
    }

    fn term(&mut self, atom: Atom) -> Product {
        let is_same =
            |known: &Atom| known.shape == atom.shape && known.expression == atom.expression;
        let position = self.atoms.iter().position(is_same).unwrap_or(self.atoms.len());
        match self.atoms.get_mut(position) {
            Some(known) => known.is_implied &= atom.is_implied,
            None => self.atoms.push(atom),
        }
        Product::from([position])
    }
}
