//! The text of an interval whose fields the type gives: `-1-2`, `1 02:03:04.5`, or a whole `INTERVAL '1' DAY`.

use nom::Parser;
use nom::bytes::complete::{tag_no_case, take_until, take_while_m_n};
use nom::character::complete::{char, multispace1, one_of};
use nom::combinator::{cond, opt};
use nom::sequence::{delimited, preceded};
use selex_types::condition::INVALID_INTERVAL_FORMAT;
use selex_types::{DataType, DayTimeField, Error, YearMonthField, error};

use super::{Parsed, fraction};
use crate::calendar::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::number::{parse_integer, trim_all};

/// Why text is not a value of an interval type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldsError {
    /// It does not have the form of the type.
    Malformed,
    /// A field, or the whole, is too large.
    OutOfRange,
}

impl FieldsError {
    /// The error to report for `text`.
    pub fn explain(self, text: &str, to: &DataType) -> Error {
        let (condition, form) = match *to {
            DataType::DayTimeInterval(start, end) => {
                let fields = ["d", " h", ":m", ":s.n"][start as usize..=end as usize].concat();
                (INVALID_INTERVAL_FORMAT::UNMATCHED_FORMAT_STRING_WITH_NOTICE, fields)
            }
            DataType::YearMonthInterval(start, end) => {
                (INVALID_INTERVAL_FORMAT::UNMATCHED_FORMAT_STRING, ["y", "-m"][start as usize..=end as usize].concat())
            }
            _ => return Error::internal(format_args!("{to} has no fields")),
        };
        let form = form.trim_start_matches([' ', ':', '-']);
        match self {
            Self::Malformed => error!(condition, "'{text}' is not an {to}. Write it in the form [+|-]{form}."),
            Self::OutOfRange => {
                error!(INVALID_INTERVAL_FORMAT::INTERVAL_PARSING, "A field of '{text}' is too large for an {to}.")
            }
        }
        .with_value(text)
    }
}

/// The cast to a year-month interval: its months.
pub fn parse_year_month(text: &[u8], start: YearMonthField, end: YearMonthField) -> Result<i32, FieldsError> {
    const FIELDS: [Field; 2] = [
        Field { separator: ' ', unit: 12, width: usize::MAX, limit: 0 },
        Field { separator: '-', unit: 1, width: usize::MAX, limit: 11 },
    ];
    let months = parse(text, &FIELDS[start as usize..=end as usize], [start.name(), end.name()])?;
    months.try_into().map_err(|_| FieldsError::OutOfRange)
}

/// The cast to a day-time interval: its microseconds.
pub fn parse_day_time(text: &[u8], start: DayTimeField, end: DayTimeField) -> Result<i64, FieldsError> {
    const FIELDS: [Field; 4] = [
        Field { separator: ' ', unit: MICROS_PER_DAY, width: 9, limit: 0 },
        Field { separator: ' ', unit: MICROS_PER_HOUR, width: 10, limit: 23 },
        Field { separator: ':', unit: MICROS_PER_MINUTE, width: 12, limit: 59 },
        Field { separator: ':', unit: MICROS_PER_SECOND, width: 13, limit: 59 },
    ];
    let micros = parse(text, &FIELDS[start as usize..=end as usize], [start.name(), end.name()])?;
    micros.try_into().map_err(|_| FieldsError::OutOfRange)
}

/// How one field of an interval is written.
struct Field {
    /// What comes before it, when it is not the first.
    separator: char,
    /// Its size in months or microseconds.
    unit: i64,
    /// The most digits that it has when it is the first.
    width: usize,
    /// The most that it can be when it is not the first.
    limit: i64,
}

/// The signed sum of `fields` in the text. `names` are the keywords of the first and the last of them.
fn parse(text: &[u8], fields: &[Field], names: [&str; 2]) -> Result<i128, FieldsError> {
    let text = trim_all(text);
    let (outer_sign, body) = match literal(text, names) {
        Ok(([], parts)) => parts,
        _ => (1, text),
    };
    match value(body, fields, names[1] == "SECOND") {
        Ok(([], total)) => total.map(|total| total * outer_sign).ok_or(FieldsError::OutOfRange),
        _ => Err(FieldsError::Malformed),
    }
}

/// `INTERVAL -'text' START TO END`: the sign and the text.
fn literal<'a>(input: &'a [u8], [start, end]: [&str; 2]) -> Parsed<'a, (i128, &'a [u8])> {
    let word = |word| (multispace1, tag_no_case(word));
    let quoted = delimited(char('\''), take_until("'"), char('\''));
    let fields = (word(start), cond(start != end, (word("TO"), word(end))));
    delimited((tag_no_case("INTERVAL"), multispace1), (sign, quoted), fields).parse(input)
}

/// The sum of the fields, or `None` if one of them is out of range.
fn value<'a>(input: &'a [u8], fields: &[Field], has_seconds: bool) -> Parsed<'a, Option<i128>> {
    let number = |width| take_while_m_n(1, width, |byte: u8| byte.is_ascii_digit()).map(parse_integer);
    let (mut input, (sign, first)) = (sign, number(fields[0].width)).parse(input)?;
    let mut total = first.map(|first| i128::from(first) * i128::from(fields[0].unit));
    for field in &fields[1..] {
        // Months may have any number of leading zeros, and the fields of a clock have two digits at most.
        let width = if field.separator == '-' { usize::MAX } else { 2 };
        let (rest, next) = preceded(char(field.separator), number(width)).parse(input)?;
        let next = next.filter(|&next| next <= field.limit);
        total = total.zip(next).map(|(total, next)| total + i128::from(next * field.unit));
        input = rest;
    }
    let (input, micros) = cond(has_seconds, opt(preceded(char('.'), fraction(1)))).parse(input)?;
    Ok((input, total.map(|total| sign * (total + i128::from(micros.flatten().unwrap_or(0))))))
}

fn sign(input: &[u8]) -> Parsed<'_, i128> {
    opt(one_of("+-")).map(|sign| if sign == Some('-') { -1 } else { 1 }).parse(input)
}
