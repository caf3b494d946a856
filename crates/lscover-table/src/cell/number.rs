//! Numbers as people write them.

use lscover_columns::Decimal;

/// The order of [`Amount::values`].
pub(crate) const DECIMALS: [Decimal; 2] = [Decimal::Point, Decimal::Comma];

const CURRENCY_SIGNS: [char; 12] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '₫', '₴', '฿'];
const CURRENCY_CODES: [&str; 40] = [
    "USD", "EUR", "GBP", "JPY", "CNY", "CHF", "CAD", "AUD", "NZD", "INR", "BRL", "MXN", "SEK",
    "NOK", "DKK", "PLN", "CZK", "HUF", "RUB", "TRY", "ZAR", "KRW", "SGD", "HKD", "TWD", "THB",
    "IDR", "MYR", "AED", "SAR", "ILS", "NGN", "KES", "ARS", "CLP", "RMB", "Rs", "Rs.", "kr", "zł",
];
const NOT_UNITS: [&str; 6] = ["am", "pm", "st", "nd", "rd", "th"];
const THOUSANDS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Amount<'a> {
    /// Its value under each decimal mark, which may be infinite. `(0.5)` has neither, since
    /// brackets mean a debt to some and a standard error to others.
    pub values: [Option<f64>; 2],
    pub unit: Unit<&'a str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unit<Name> {
    /// Empty for none.
    pub name: Name,
    pub form: Form,
}

/// How sure it is that a unit is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    #[default]
    Bare,
    /// `$5`, `5%`, `USD 5`
    Sign,
    /// `5 km`
    Spaced,
    /// `5km`, which is also how labels such as `100m` and `1Fam` look.
    Attached,
}

impl<Name> Unit<Name> {
    pub fn is_word(&self) -> bool {
        matches!(self.form, Form::Spaced | Form::Attached)
    }
}

impl Amount<'_> {
    pub fn exact(value: f64) -> Self {
        Self { values: [Some(value); 2], unit: Unit::default() }
    }
}

/// A number with no unit and nothing between its thousands. It may be infinite or NaN.
#[inline]
pub(crate) fn plain(cell: &[u8], decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point {
        return fast_float2::parse(cell).ok();
    }
    let mut buffer = [0_u8; 48];
    let swapped = buffer.get_mut(..cell.len())?;
    for (target, &byte) in swapped.iter_mut().zip(cell) {
        *target = match byte {
            b',' => b'.',
            b'.' => return None,
            other => other,
        };
    }
    fast_float2::parse(swapped).ok()
}

/// Whether the decimal mark of a [`plain`] number could also stand between thousands.
#[inline]
pub(crate) fn could_be_thousands(cell: &[u8], mark_at: usize) -> bool {
    let (whole, fraction) = (&cell[..mark_at], &cell[mark_at + 1..]);
    let whole = if let [b'-' | b'+', digits @ ..] = whole { digits } else { whole };
    matches!(fraction, [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'])
        && matches!(whole, [b'1'..=b'9', ..] if whole.len() <= 3)
}

pub(crate) fn parse(text: &str) -> Option<Amount<'_>> {
    if let Some(value) = plain(text.as_bytes(), Decimal::Point) {
        let as_thousands = || grouped(text, Decimal::Comma);
        let other = if text.contains('.') { as_thousands() } else { Some(value) };
        return Some(Amount { values: [Some(value), other], unit: Unit::default() });
    }
    if text.contains(|c| ('０'..='９').contains(&c)) {
        // East Asian keyboards type digits of full width, which lie at a fixed distance from ASCII's.
        let narrow =
            |c: char| char::from_u32(u32::from(c).wrapping_sub(0xfee0)).filter(char::is_ascii);
        let text: String = text.chars().map(|c| narrow(c).unwrap_or(c)).collect();
        let values = parse(&text).filter(|amount| amount.unit.form == Form::Bare)?.values;
        return Some(Amount { values, unit: Unit::default() });
    }
    let bracketed = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
    let (before, digits, after) = split(bracketed.unwrap_or(text))?;
    let is_sign = |c: char| matches!(c, '-' | '−' | '–' | '+');
    let currency = before.trim_matches(|c: char| is_sign(c) || c.is_whitespace());
    let unit = match (currency, after.trim_start()) {
        _ if before.matches(is_sign).count() > 1 => return None,
        ("", "") => Unit::default(),
        (name, "") | ("", name) if is_currency(name) => Unit { name, form: Form::Sign },
        ("", name) if name.starts_with(['%', '‰', '°']) => Unit { name, form: Form::Sign },
        ("", name) if is_unit(name) => {
            Unit { name, form: if name == after { Form::Attached } else { Form::Spaced } }
        }
        _ => return None,
    };
    let is_negative = bracketed.is_some() || before.contains(['-', '−', '–']);
    let value = |decimal| grouped(digits, decimal).map(|v| if is_negative { -v } else { v });
    let values = Some(DECIMALS.map(value)).filter(|values| *values != [None; 2])?;
    let is_unclear = bracketed.is_some() && unit.form != Form::Sign;
    Some(Amount { values: if is_unclear { [None; 2] } else { values }, unit })
}

/// What is before a number, its digits with their marks and exponent, and what is after it.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let first = text.bytes().position(|byte| byte.is_ascii_digit())?;
    let starts_with_mark = text[..first].strip_suffix(['.', ',']).is_some_and(|rest| rest != "Rs");
    let (before, rest) = text.split_at(first - usize::from(starts_with_mark));
    let is_inside = |c: char| c.is_ascii_digit() || ".,eE+-".contains(c) || THOUSANDS.contains(&c);
    let run = &rest[..rest.find(|c| !is_inside(c)).unwrap_or(rest.len())];
    let (digits, after) = rest.split_at(run.trim_end_matches(|c: char| !c.is_ascii_digit()).len());
    Some((before, digits, after))
}

fn is_currency(name: &str) -> bool {
    let country = name.strip_suffix(CURRENCY_SIGNS);
    country.is_some_and(|code| code.len() <= 2 && code.bytes().all(|b| b.is_ascii_uppercase()))
        || CURRENCY_CODES.contains(&name)
}

fn is_unit(name: &str) -> bool {
    let letters = name.trim_end_matches(['2', '3', '²', '³', '^', '.']);
    name.len() <= 12
        && letters.starts_with(char::is_alphabetic)
        && letters.chars().all(|c| c.is_alphabetic() || c == '/')
        && !NOT_UNITS.iter().any(|word| word.eq_ignore_ascii_case(name))
}

/// A number with any separators between its thousands.
fn grouped(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let mut groups = whole.split(|c| c == other || THOUSANDS.contains(&c)).peekable();
    let first = groups.next()?;
    let leading = first.trim_start_matches(['-', '+']);
    let can_lead = (1..=3).contains(&leading.len()) && !leading.starts_with('0');
    if groups.peek().is_none() {
        return plain(text.as_bytes(), decimal);
    }
    let mut digits = can_lead.then(|| first.to_owned())?;
    while let Some(group) = groups.next() {
        // India writes 1,23,456.
        let is_pair = other == ',' && whole.contains(',') && group.len() == 2;
        let has_length = group.len() == 3 || (is_pair && groups.peek().is_some());
        digits += (has_length && group.bytes().all(|b| b.is_ascii_digit())).then_some(group)?;
    }
    digits.push('.');
    fast_float2::parse(digits + fraction).ok()
}
