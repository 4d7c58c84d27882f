//! Spark's conversions from any token to any type: everything that the fast path leaves.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use selex_text::calendar::MICROS_PER_SECOND;
use selex_text::json::Escape;
use selex_text::number::DecimalText;
use selex_text::{decimal, interval};
use selex_types::DecimalType;

use super::Context;
use super::column::Column;
use crate::columns::{Builder, Bytes, Values};
use crate::json::ReadOptions;
use crate::json::copy::copy_value;
use crate::json::scan::{Number, Scan, Scanner, Token};

impl Column {
    /// Appends the next value, whatever it is.
    #[inline(never)]
    pub(super) fn convert(&mut self, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        let (at, depth) = (scanner.position(), scanner.depth());
        if let Column::Variant(variants) = self {
            return context.variants.read(scanner, variants);
        }
        let converted = match (scanner.token()?, &mut *self) {
            (Token::Null, _) | (_, Column::Void(_)) => {
                scanner.close_to(depth).map(|()| self.builder().push_null()).map(Some)?
            }
            (Token::String(text), Column::Binary(bytes)) => {
                read_base64(text.decode(&mut context.scratch), bytes, scanner)?
            }
            (Token::String(text), _) => self.push_text(text.decode(&mut context.scratch), &context.options),
            (_, Column::String(texts)) if context.options.is_lossless && context.options.exact_strings => {
                scanner.close_to(depth).map(|()| texts.push(scanner.text_from(at))).map(Some)?
            }
            (token, Column::String(texts)) => {
                copy_value(scanner, token, &mut texts.values.data, Escape::Supplementary)?;
                texts.values.end_value();
                Some(())
            }
            (Token::Number(number), _) => self.push_number(number, context.options.is_lossless),
            _ => None,
        };
        converted.ok_or_else(|| scanner.fail(at, self.expected()))
    }

    fn push_number(&mut self, number: Number, is_lossless: bool) -> Option<()> {
        let integer = number.to_i64();
        match self {
            Column::Byte(values) if is_lossless => push(values, integer?.try_into().ok()),
            // Spark's parser takes unsigned bytes too.
            Column::Byte(values) => push(values, integer.filter(|value| (-128..256).contains(value)).map(|v| v as i8)),
            Column::Short(values) => push(values, integer?.try_into().ok()),
            Column::Float(values) => push(values, Some(number.to_f32())),
            Column::Double(values) => push(values, Some(number.to_f64())),
            Column::Decimal(values, DecimalType { precision, scale }) => match number.unscaled() {
                Some(unscaled) if number.digits <= 38 => {
                    push(values, decimal::convert(unscaled, number.scale as u8, *precision, *scale))
                }
                _ => push(values, DecimalText::parse(number.text)?.to_unscaled(*precision, *scale).ok()),
            },
            Column::Timestamp(values) if is_lossless => push(values, integer?.checked_mul(MICROS_PER_SECOND)),
            Column::Timestamp(values) => push(values, Some(integer?.wrapping_mul(MICROS_PER_SECOND))),
            _ => None,
        }
    }

    fn push_text(&mut self, text: &[u8], options: &ReadOptions) -> Option<()> {
        let times = &options.times;
        let non_finite = || match text {
            _ if !options.dialect.non_numeric_numbers => None,
            b"NaN" => Some(f64::NAN),
            b"Infinity" | b"+Infinity" | b"+INF" => Some(f64::INFINITY),
            b"-Infinity" | b"-INF" => Some(f64::NEG_INFINITY),
            _ => None,
        };
        match self {
            Column::String(texts) => texts.push(text),
            Column::Calendar(values) => match interval::parse_calendar(text) {
                Some(interval) => values.push(interval.pack()),
                None if options.is_lossless => return None,
                None => values.push_null(),
            },
            _ if text.is_empty() => return None,
            Column::Float(values) => values.push(non_finite()? as f32),
            Column::Double(values) => values.push(non_finite()?),
            Column::Decimal(values, DecimalType { precision, scale }) => {
                values.push(options.decimals.parse(text)?.to_unscaled(*precision, *scale).ok()?);
            }
            Column::Date(values) => {
                let counts_days = times.has_date_fallback() && !options.is_lossless;
                values.push(times.parse_date(text).or_else(|| counts_days.then(|| day_count(text))?)?);
            }
            Column::Timestamp(values) => values.push(times.parse_timestamp(text)?),
            Column::TimestampNtz(values) => values.push(times.parse_timestamp_ntz(text)?),
            Column::Time(values) => values.push(times.parse_time(text)?),
            Column::YearMonth(values, start, end) => values.push(interval::parse_year_month(text, *start, *end).ok()?),
            Column::DayTime(values, start, end) => values.push(interval::parse_day_time(text, *start, *end).ok()?),
            _ => return None,
        }
        Some(())
    }

    fn expected(&self) -> &'static str {
        match self {
            Column::Boolean(_) => "true or false",
            Column::Byte(_) => "a TINYINT",
            Column::Short(_) => "a SMALLINT",
            Column::Int(_) => "an INT",
            Column::Long(_) => "a BIGINT",
            Column::Float(_) | Column::Double(_) => "a number",
            Column::Decimal(..) => "a number that fits the DECIMAL",
            Column::Binary(_) => "base64 text",
            Column::Date(_) => "a DATE",
            Column::Timestamp(_) => "a TIMESTAMP",
            Column::TimestampNtz(_) => "a TIMESTAMP_NTZ",
            Column::Time(_) => "a TIME",
            Column::YearMonth(..) | Column::DayTime(..) | Column::Calendar(_) => "an INTERVAL",
            Column::Struct(_) | Column::Map(_) => "an object",
            Column::Array(_) => "an array",
            Column::Void(_) | Column::String(_) | Column::Variant(_) => "a value",
        }
    }
}

fn push<T>(values: &mut Values<T>, value: Option<T>) -> Option<()> {
    value.map(|value| values.push(value))
}

/// Old versions of Spark wrote a date as its days since 1970, in the Julian calendar before October 1582.
fn day_count(text: &[u8]) -> Option<i32> {
    const GREGORIAN_START: i64 = -141_427;
    let days = i64::from(str::from_utf8(text).ok()?.parse::<i32>().ok()?);
    let year = (4 * (days + 719_470) + 3).div_euclid(1461);
    let drift = if days < GREGORIAN_START { 2 - year.div_euclid(100) + year.div_euclid(400) } else { 0 };
    (days + drift).try_into().ok()
}

/// Decodes groups of four characters, with white space between them. Each may be padded.
fn read_base64(text: &[u8], bytes: &mut Bytes, scanner: &mut Scanner) -> Scan<Option<()>> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let runs = text.split(|&byte| byte <= b' ').flat_map(|word| word.chunk_by(|&a, &b| a != b'=' || b == b'='));
    for run in runs {
        if LENIENT.decode_vec(run, &mut bytes.values.data).is_err() {
            // Where it needs a group's second character, Spark's decoder swallows the closing quote.
            if run.len() % 4 == 1 && text.iter().all(|&byte| base64::alphabet::STANDARD.as_str().contains(byte as char))
            {
                scanner.overrun_string()?;
            }
            return Ok(None);
        }
    }
    bytes.values.end_value();
    Ok(Some(()))
}
