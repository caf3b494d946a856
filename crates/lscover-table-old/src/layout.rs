//! Which column plays which part.

use std::fmt;

use crate::names::Names;
use crate::source::Sample;
use crate::{MAX_TERMS, Problem};

/// The model's columns, as the user names them. Each list entry may hold several, between commas.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The responses.
    pub responses: Vec<String>,
    /// The features; `None` for every other column that can be one.
    pub features: Option<Vec<String>>,
    /// Columns that are no features.
    pub ignore: Vec<String>,
    /// Features that are categories, even if they hold numbers, dates or many distinct values.
    pub categorical: Vec<String>,
    /// The column whose equal values make one observation.
    pub group: Option<String>,
    /// The column of weights.
    pub weight: Option<String>,
    /// The intercept and penalty, which decide whether a category's first level has a column.
    pub model: lscover::Model,
    /// What to make of labels that differ only in letter case; `None` refuses them.
    pub letter_case: Option<LetterCase>,
}

/// What to make of labels such as `male` and `Male`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LetterCase {
    /// They are the same.
    Ignore,
    /// They differ.
    Keep,
}

/// Why a column is not in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// The user left it out.
    OnRequest,
    /// It is the index that pandas or R wrote.
    RowLabels,
    /// It has no values.
    Empty,
    /// It holds dates or times.
    Dates,
    /// Most of its text occurs once.
    Identifiers,
    /// Most rows lack it, and it is text or has no name.
    Sparse,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OnRequest => "as asked",
            Self::RowLabels => "row labels",
            Self::Empty => "empty",
            Self::Dates => "dates or times",
            Self::Identifiers => "ids or free text",
            Self::Sparse => "most rows lack it",
        })
    }
}

/// A column that is read.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    /// Its position in the file; `None` for a response that a file of new rows lacks.
    pub column: Option<usize>,
    pub is_label: bool,
}

/// A record holds the features, the responses, any weight and group, and last the row's number.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub fields: Vec<Field>,
    pub features: usize,
    pub responses: usize,
    /// Positions in the record. The weight's may be a feature's.
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub left_out: Vec<(String, LeftOut)>,
}

impl Request {
    /// The names that a header should hold.
    pub(crate) fn names(&self) -> Vec<String> {
        let lists = self.responses.iter().chain(self.features.iter().flatten());
        let parts = lists.flat_map(|list| list.split(',').chain([list.as_str()]));
        parts.map(str::to_owned).collect()
    }
}

impl Layout {
    pub fn new(request: &Request, sample: &Sample) -> Result<Self, Problem> {
        let names = &sample.names;
        let one = |name: &Option<String>| name.as_deref().map(|name| names.find(name)).transpose();
        let responses = names.find_all(&request.responses)?;
        let (ignored, categorical) =
            (names.find_all(&request.ignore)?, names.find_all(&request.categorical)?);
        let chosen = request.features.as_deref().map(|list| names.find_all(list)).transpose()?;
        let (group, weight) = (one(&request.group)?, one(&request.weight)?);
        let listed = chosen.clone().unwrap_or_default();
        let (response, feature) = (("a response", &responses[..]), ("a feature", &listed[..]));
        let (as_group, as_weight) =
            (("the group", group.as_slice()), ("the weight", weight.as_slice()));
        let (left, category) = (("ignored", &ignored[..]), ("a category", &categorical[..]));
        for other in [feature, as_group, as_weight, left, category] {
            check_apart(names, response, other)?;
        }
        for (first, second) in
            [(as_group, feature), (as_group, as_weight), (as_weight, category), (feature, left)]
        {
            check_apart(names, first, second)?;
        }

        let field = |column: usize, is_label| Field {
            name: names.shown[column].clone(),
            column: Some(column),
            is_label,
        };
        let (mut fields, mut left_out) = (Vec::new(), Vec::new());
        let others = (0..names.shown.len()).filter(|column| {
            !responses.contains(column)
                && !listed.contains(column)
                && ![group, weight].contains(&Some(*column))
        });
        for column in listed.iter().copied().chain(others) {
            let profile = sample.profile(column);
            let (is_listed, is_category) =
                (listed.contains(&column), categorical.contains(&column));
            let is_text = || !profile.is_numeric();
            let reason = if !is_listed && profile.is_empty() && names.written[column].is_empty() {
                continue;
            } else if !is_listed && (chosen.is_some() || ignored.contains(&column)) {
                Some(LeftOut::OnRequest)
            } else if is_listed || is_category {
                None
            } else if names.is_row_label(column) {
                Some(LeftOut::RowLabels)
            } else if profile.is_empty() && sample.is_whole {
                Some(LeftOut::Empty)
            } else if names.has_header && names.written[column].is_empty() && profile.is_sparse() {
                Some(LeftOut::Sparse)
            } else {
                is_text().then(|| profile.unfit_for_category()).flatten()
            };
            match reason {
                Some(reason) => left_out.push((names.shown[column].clone(), reason)),
                None => fields.push(field(column, is_category || is_text())),
            }
        }
        let features = fields.len();
        if features > MAX_TERMS {
            return Err(Problem::TooManyTerms(features));
        }
        fields.extend(responses.iter().map(|&column| field(column, false)));
        let mut place = |column: usize, is_label| {
            let position = fields.iter().position(|field| field.column == Some(column));
            let position = position.unwrap_or_else(|| {
                fields.push(field(column, is_label));
                fields.len() - 1
            });
            fields[position].is_label = is_label;
            position
        };
        let (weight, group) = (weight.map(|c| place(c, false)), group.map(|c| place(c, true)));
        Ok(Self { fields, features, responses: responses.len(), weight, group, left_out })
    }

    /// The same fields, in a file of new rows. It may lack the responses, but not only some.
    pub fn for_new_rows(&self, fitted: &Names, new: &Names) -> Result<Self, Problem> {
        let mut layout = self.clone();
        let response_columns: Vec<_> =
            self.fields[self.response_span()].iter().filter_map(|f| f.column).collect();
        // With no header on either side, a narrower file is the same one without its responses.
        let lacks_responses = !fitted.has_header
            && !new.has_header
            && new.shown.len() + self.responses == fitted.shown.len();
        for field in &mut layout.fields {
            field.column = match field.column {
                Some(column) if lacks_responses => (!response_columns.contains(&column))
                    .then(|| column - response_columns.iter().filter(|&&r| r < column).count()),
                _ => new.by_name(&field.name)?,
            };
        }
        let any_response = layout.fields[self.response_span()].iter().any(|f| f.column.is_some());
        for (position, field) in layout.fields.iter().enumerate() {
            if field.column.is_none() && (any_response || !self.response_span().contains(&position))
            {
                return Err(match new.has_header {
                    true => new.not_found(&field.name),
                    false => Problem::NoColumn {
                        name: field.name.clone(),
                        advice: "give it a header like the fitted file's".into(),
                    },
                });
            }
        }
        if !new.has_header
            && !lacks_responses
            && new.shown.len() != fitted.shown.len()
            && self.features > 0
        {
            return Err(Problem::CellCount {
                expected: fitted.shown.len(),
                found: new.shown.len(),
            });
        }
        Ok(layout)
    }

    pub fn response_span(&self) -> std::ops::Range<usize> {
        self.features..self.features + self.responses
    }

    /// Numbers in a record.
    pub fn width(&self) -> usize {
        self.fields.len() + 1
    }
}

type Role<'a> = (&'static str, &'a [usize]);

fn check_apart(names: &Names, first: Role<'_>, second: Role<'_>) -> Result<(), Problem> {
    match first.1.iter().find(|column| second.1.contains(column)) {
        Some(&column) => Err(Problem::TwoRoles {
            column: names.shown[column].clone(),
            first: first.0,
            second: second.0,
        }),
        None => Ok(()),
    }
}
