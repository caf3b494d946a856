//! Dates, times and durations as people write them. The calendar is jiff's.

use jiff::civil::{Date, Time, date};
use jiff::fmt::temporal::Pieces;
use jiff::{Span, SpanRelativeTo};

const DAY: f64 = 86_400.0;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Seconds since 1970 with the day before the month, and with it after. Text that is shaped like a
/// date has neither if there is no such day, or no telling which.
pub(crate) fn parse(text: &str) -> Option<[Option<f64>; 2]> {
    if !(4..=60).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    if let Some(seconds) = iso(text) {
        return Some([Some(seconds); 2]);
    }
    let Some(colon) = text.find(':') else { return calendar(text) };
    let day = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let (seconds, rest) = clock(&text[day.len()..])?;
    let seconds = time_of_day(seconds, rest);
    let days = match day.trim_end_matches([' ', 'T', ',', '_', ':']) {
        "" => [seconds.map(|_| 0.0)?.into(); 2],
        day => calendar(day)?,
    };
    Some(days.map(|day| Some(day? + seconds?)))
}

/// The seconds of `3 days 01:02:03`, as pandas writes a duration, of `PT1H2M3S`, and if
/// `may_be_clock` of `1:02:03`.
pub(crate) fn duration(text: &str, may_be_clock: bool) -> Option<f64> {
    if text.starts_with('P') && text.ends_with(['D', 'H', 'M', 'S']) && text.contains('T') {
        let span: Span = text.parse().ok()?;
        return Some(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_secs_f64());
    }
    let (before, _) = text.rsplit_once(':').filter(|(before, _)| before.contains(':'))?;
    let (days, time) = match before.contains('d').then(|| text.split_once(" day")).flatten() {
        Some((days, time)) => {
            (days.parse::<i32>().ok()?, time.trim_start_matches(['s', ',', ' ', '+']))
        }
        None => may_be_clock.then_some((0, text))?,
    };
    clock(time).filter(|(_, rest)| rest.is_empty()).map(|(time, _)| f64::from(days) * DAY + time)
}

fn iso(text: &str) -> Option<f64> {
    let bytes = text.as_bytes();
    let is_likely = bytes.len() >= 10 && (bytes[4] == b'-' && bytes[7] == b'-' || bytes[8] == b'T');
    let pieces = is_likely.then(|| Pieces::parse(text).ok()).flatten()?;
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    let time = pieces.time().unwrap_or_default().duration_since(Time::midnight());
    Some(since_1970(pieces.date()) + time.as_secs_f64() - f64::from(offset))
}

fn since_1970(day: Date) -> f64 {
    day.duration_since(date(1970, 1, 1)).as_secs_f64()
}

/// The seconds of a leading `1:02` or `1:02:03.5`, and what follows it.
fn clock(text: &str) -> Option<(f64, &str)> {
    let is_inside = |c: char| c.is_ascii_digit() || c == ':' || c == '.';
    let (time, rest) = text.split_at(text.find(|c| !is_inside(c)).unwrap_or(text.len()));
    let mut fields = time.splitn(3, ':');
    let hours: u16 = fields.next()?.parse().ok()?;
    let sixtieths = |field: &str| {
        let has_two_digits = field.find('.').unwrap_or(field.len()) == 2;
        field.parse::<f64>().ok().filter(|value| has_two_digits && *value < 60.0)
    };
    let (minutes, seconds) =
        (sixtieths(fields.next()?)?, fields.next().map_or(Some(0.0), sixtieths)?);
    Some((3600.0 * f64::from(hours) + 60.0 * minutes + seconds, rest.trim_start()))
}

/// Applies what follows a clock's digits: the half of the day, then the zone.
fn time_of_day(seconds: f64, rest: &str) -> Option<f64> {
    let (seconds, zone) = match rest.split_at_checked(2) {
        Some(("am" | "AM", zone)) => (seconds % (DAY / 2.0), zone),
        Some(("pm" | "PM", zone)) => (seconds % (DAY / 2.0) + DAY / 2.0, zone),
        _ => (seconds, rest),
    };
    let offset = match zone.trim_matches([' ', 'Z']).trim_matches(['U', 'T', 'C', 'G', 'M', ' ']) {
        "" => 0,
        zone if zone.starts_with(['+', '-']) && zone.len() >= 5 => {
            i32::from(zone.replace(':', "").parse::<i16>().ok()?)
        }
        _ => return None,
    };
    Some(seconds - f64::from(offset / 100 * 3600 + offset % 100 * 60))
}

/// A field of a date.
#[derive(Clone, Copy)]
enum Field {
    /// Its value, and how many digits it has.
    Digits(i16, usize),
    Month(i16),
}

fn calendar(text: &str) -> Option<[Option<f64>; 2]> {
    use Field::{Digits, Month};
    let mut marks = text.matches(|c: char| !c.is_ascii_alphanumeric());
    let mark = marks.next().filter(|&mark| marks.all(|other| other == mark));
    let is_plain = matches!(mark, Some("-" | "/" | "."));
    let day = |year: i16, month: i16, day: i16| {
        Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok().map(since_1970)
    };
    let full = |year: i16, digits| match year {
        _ if digits == 4 => year,
        ..69 => 2000 + year,
        _ => 1900 + year,
    };
    let seconds = match fields(text)? {
        [Some(Digits(y @ 1000..3000, 4)), Some(Digits(m, 1 | 2)), Some(Digits(d, 1 | 2))]
            if is_plain =>
        {
            day(y, m, d)
        }
        [Some(Digits(a, 1 | 2)), Some(Digits(b, 1 | 2)), Some(Digits(y, n @ (2 | 4)))]
            if is_plain =>
        {
            let orders = [day(full(y, n), b, a), day(full(y, n), a, b)];
            // Nobody who writes 01.02.2024 means January.
            let is_european = mark == Some(".") && orders[0].is_some();
            let orders = if is_european { [orders[0]; 2] } else { orders };
            return (orders != [None; 2]).then_some(orders);
        }
        [Some(Digits(d, 1 | 2)), Some(Month(m)), Some(Digits(y, n @ (2 | 4)))]
        | [Some(Month(m)), Some(Digits(d, 1 | 2)), Some(Digits(y, n @ (2 | 4)))]
        | [Some(Digits(y, n @ 4)), Some(Month(m)), Some(Digits(d, 1 | 2))] => day(full(y, n), m, d),
        [Some(Digits(y @ 1000..3000, 4)), Some(Digits(m @ 1..13, 2)), None]
        | [Some(Digits(m @ 1..13, 1 | 2)), Some(Digits(y @ 1000..3000, 4)), None]
            if is_plain =>
        {
            day(y, m, 1)
        }
        [Some(Month(m)), Some(Digits(y, 4)), None] | [Some(Digits(y, 4)), Some(Month(m)), None] => {
            day(y, m, 1)
        }
        // `Jan-24` is a day or a year.
        [Some(Month(_)), Some(Digits(_, 2)), None] => None,
        _ => return None,
    };
    Some([seconds; 2])
}

fn fields(mut text: &str) -> Option<[Option<Field>; 3]> {
    let (mut fields, mut count) = ([None; 3], 0);
    while let Some(first) = text.bytes().next() {
        let is_alike =
            if first.is_ascii_digit() { u8::is_ascii_digit } else { u8::is_ascii_alphabetic };
        let (token, rest) = text.split_at(text.bytes().take_while(is_alike).count());
        text = rest.trim_start_matches([' ', '-', '/', '.', ',']);
        let begins = |name: &&str| {
            token.len() >= 3
                && name.get(..token.len()).is_some_and(|s| s.eq_ignore_ascii_case(token))
        };
        let field = match token {
            _ if first.is_ascii_digit() => Field::Digits(token.parse().ok()?, token.len()),
            "st" | "nd" | "rd" | "th" => continue,
            _ if WEEKDAYS.iter().any(begins) => continue,
            _ => Field::Month(MONTHS.iter().position(begins)? as i16 + 1),
        };
        *fields.get_mut(count)? = Some(field);
        count += 1;
    }
    Some(fields)
}
