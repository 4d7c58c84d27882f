//! The fast path: patterns such as `dd/MM/yyyy HH:mm`, in which every digit has a fixed place.

use std::ops::Range;

use super::item::{Field, Item, Number};
use super::read::Parsed;
use crate::calendar::{Date, MICROS_PER_DAY, Time, day_of};
use crate::datetime::two_digits;
use crate::datetime::word::Shape;

/// The longest text that a layout describes.
const CAPACITY: usize = 32;
/// Where the digits of a field that the pattern lacks are written, to be cut off. This spares a branch for each field.
const NOWHERE: u8 = CAPACITY as u8;
/// Room for the text and for a year written nowhere.
const SCRATCH: usize = CAPACITY + 4;

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// The text, with `0` for each digit.
    template: [u8; SCRATCH],
    length: usize,
    /// Eight-byte windows that cover the text, each with its start.
    words: Vec<(usize, Shape)>,
    /// Where the year, month, day, hour, minute and second start.
    places: [u8; 6],
    fraction: Option<Range<usize>>,
}

impl Layout {
    pub(super) fn of(items: &[Item]) -> Option<Layout> {
        const FIELDS: [Field; 6] =
            [Field::Year, Field::Month, Field::Day, Field::Hour0To23, Field::Minute, Field::Second];
        let (mut text, mut places, mut fraction) = (Vec::new(), [NOWHERE; 6], None);
        for item in items {
            let start = text.len();
            match *item {
                Item::Literal(ref literal) if !literal.contains('0') => text.extend_from_slice(literal.as_bytes()),
                Item::Number(Number { field, min_digits, .. })
                    if min_digits == if field == Field::Year { 4 } else { 2 } =>
                {
                    let place = &mut places[FIELDS.iter().position(|&known| known == field)?];
                    (std::mem::replace(place, start as u8) == NOWHERE).then_some(())?;
                    text.resize(start + min_digits, b'0');
                }
                Item::Fraction { max_digits, .. } if fraction.is_none() => {
                    fraction = Some(start..start + max_digits);
                    text.resize(start + max_digits, b'0');
                }
                _ => return None,
            }
        }
        let mut template = [0; SCRATCH];
        template[..CAPACITY].get_mut(..text.len())?.copy_from_slice(&text);
        let starts = (0..text.len().max(1)).step_by(8).map(|start| start.min(text.len().saturating_sub(8)));
        let words =
            starts.map(|start| Some((start, Shape::new(*template[start..].first_chunk()?)))).collect::<Option<_>>()?;
        Some(Layout { template, length: text.len(), words, places, fraction })
    }

    pub(super) fn has_time(&self) -> bool {
        self.places[3..] != [NOWHERE; 3] || self.fraction.is_some()
    }

    /// A valid text in this layout.
    pub(super) fn sample(&self) -> Vec<u8> {
        let mut text = Vec::new();
        self.write(&mut text, Date::from_days(0), Time::default());
        text
    }

    /// Appends the value, unless its year needs a sign.
    #[inline]
    pub(super) fn write(&self, out: &mut Vec<u8>, date: Date, time: Time) -> bool {
        let Ok(year @ ..=9999) = u32::try_from(date.year) else { return false };
        let start = out.len();
        out.extend_from_slice(&self.template);
        let text = &mut out[start..][..SCRATCH];
        let mut put = |place: u8, skip: usize, value: u32| {
            text[usize::from(place).min(CAPACITY) + skip..][..2].copy_from_slice(&two_digits(value))
        };
        put(self.places[0], 2, year % 100);
        for (place, value) in
            self.places.into_iter().zip([year / 100, date.month, date.day, time.hour, time.minute, time.second])
        {
            put(place, 0, value);
        }
        self.write_fraction(text, time);
        out.truncate(start + self.length);
        true
    }

    /// Every value, end to end, unless a year needs a sign. The digits of a block are worked out in one loop that
    /// vectorizes, and then put in place field by field.
    #[inline(always)]
    pub(super) fn write_all(&self, locals: &[i64]) -> Option<Vec<u8>> {
        const BLOCK: usize = 256;
        const FOUR_DIGIT_YEARS: Range<i64> = -719_528 * MICROS_PER_DAY..2_932_897 * MICROS_PER_DAY;
        if self.length == 0 || locals.iter().fold(false, |any, local| any | !FOUR_DIGIT_YEARS.contains(local)) {
            return None;
        }
        let [year, month, day, hour, minute, second] = self.places.map(usize::from);
        let mut out = self.template[..self.length].repeat(locals.len());
        let mut digits = [[0u16; BLOCK]; 7];
        for (locals, texts) in locals.chunks(BLOCK).zip(out.chunks_mut(BLOCK * self.length)) {
            for (row, &local) in (0..BLOCK).zip(locals) {
                let (date, time) = (Date::from_days(day_of(local)), Time::of_timestamp(local));
                let year = date.year as u32;
                let values = [year / 100, year % 100, date.month, date.day, time.hour, time.minute, time.second];
                for (digits, value) in digits.iter_mut().zip(values) {
                    digits[row] = 0x3030 | ((value as u16 % 10) << 8) | (value as u16 / 10);
                }
            }
            for (digits, place) in digits.iter().zip([year, year + 2, month, day, hour, minute, second]) {
                if place + 2 <= self.length {
                    for (text, pair) in texts.chunks_exact_mut(self.length).zip(digits) {
                        text[place..place + 2].copy_from_slice(&pair.to_le_bytes());
                    }
                }
            }
            if self.fraction.is_some() {
                for (text, &local) in texts.chunks_exact_mut(self.length).zip(locals) {
                    self.write_fraction(text, Time::of_timestamp(local));
                }
            }
        }
        Some(out)
    }

    #[inline]
    fn write_fraction(&self, text: &mut [u8], time: Time) {
        let Some(fraction) = self.fraction.clone() else { return };
        let mut rest = time.nano / 10u32.pow(9 - fraction.len() as u32);
        for digit in text[fraction].iter_mut().rev() {
            (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
    }

    /// Reads text that fills the layout exactly. Other text may still be valid by the general rules.
    #[inline]
    pub(super) fn read(&self, text: &[u8]) -> Option<Parsed> {
        if text.len() != self.length || !self.words.iter().all(|&(start, shape)| shape.pairs(text, start).is_some()) {
            return None;
        }
        let pair = |place: u8, default: u32| match text.get(usize::from(place)..) {
            Some(&[tens, ones, ..]) => u32::from(tens & 15) * 10 + u32::from(ones & 15),
            _ => default,
        };
        let [year, month, day, hour, minute, second] = self.places;
        let date = Date::new((pair(year, 19) * 100 + pair(year + 2, 70)) as i32, pair(month, 1), pair(day, 1))?;
        let nano = self.fraction.clone().map_or(0, |fraction| {
            10u32.pow(9 - fraction.len() as u32)
                * text[fraction].iter().fold(0, |value, digit| value * 10 + u32::from(digit & 15))
        });
        Some(Parsed {
            days: date.to_days(),
            time: Time::new(pair(hour, 0), pair(minute, 0), pair(second, 0), nano)?,
            zone: None,
        })
    }
}
