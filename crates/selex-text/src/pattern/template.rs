//! The fast way to write: a pattern as a row of slots, each with a table of its text for every value of one field.
//!
//! A slot's text includes the literal after it, and is copied as 16 bytes whatever its length. So writing a value takes
//! no branch, even where widths vary. The tables are filled by the general writer, and cannot disagree with it.

use std::ops::Range;

use super::item::{Field, Item, Number};
use super::write::{Moment, write_item};
use crate::calendar::{Date, MICROS_PER_DAY, MICROS_PER_SECOND, Time, day_of, weekday};
use crate::number::write_padded;
use crate::zone::Zone;

/// Up to 15 bytes of text, and then their count.
type Piece = [u8; PIECE];
const PIECE: usize = 16;
const MAX_SLOTS: usize = 24;

/// The years 1000 to 9999, whose digits are two pairs.
const USUAL_YEARS: Range<i64> = -354_285 * MICROS_PER_DAY..2_932_897 * MICROS_PER_DAY;
/// Offsets are counted in quarters of an hour from -18:00.
const QUARTER_HOUR: i32 = 900;
/// The key of the offset +00:00.
const ZERO_OFFSET: i32 = 72;

/// A writer for one pattern.
#[derive(Clone, Debug, Default)]
pub(super) struct Template {
    /// Each slot's key, and its text for each value of that key.
    slots: Vec<(Key, Vec<Piece>)>,
    /// The length of the longest text.
    longest: usize,
    pub(super) has_time: bool,
    pub(super) has_offset: bool,
}

/// A small number that selects a slot's text.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Key {
    Century,
    YearOfCentury,
    Month,
    Day,
    DayOfYear,
    Weekday,
    Hour,
    Minute,
    Second,
    Millis,
    Micros,
    Offset,
}

const KEYS: usize = Key::Offset as usize + 1;

/// Every key of a wall-clock time, in the order of [`Key`], and whether the tables cover it.
#[inline(always)]
fn keys(local: i64, offset: i32) -> ([u16; KEYS], bool) {
    let days = day_of(local);
    let time = Time::of_timestamp(local);
    let date = Date::from_days(days);
    let year = date.year as u32;
    let quarters = (offset / QUARTER_HOUR + ZERO_OFFSET) as u32;
    let millis = time.nano / 1_000_000;
    let micros = time.nano / 1_000 % 1_000;
    let keys = [
        year / 100,
        year % 100,
        date.month,
        date.day,
        date.day_of_year(),
        weekday(days),
        time.hour,
        time.minute,
        time.second,
        millis,
        micros,
        quarters,
    ];
    (keys.map(|key| key as u16), USUAL_YEARS.contains(&local) & (offset % QUARTER_HOUR == 0))
}

impl Template {
    /// Appends the wall-clock time `local`, which is `offset` seconds ahead of UTC, if the tables cover it.
    #[inline]
    pub(super) fn write(&self, out: &mut Vec<u8>, local: i64, offset: i32) -> bool {
        let (keys, is_covered) = keys(local, offset);
        if !is_covered {
            return false;
        }
        let start = out.len();
        out.resize(start + self.longest + PIECE, 0);
        let end = self.fill(out, start, |key| keys[key as usize]);
        out.truncate(end);
        true
    }

    /// The texts of all the instants and Arrow's offsets into them, if the tables cover every one. The keys of a block
    /// are worked out first, in a loop that vectorizes.
    #[inline(always)]
    pub(super) fn write_all(&self, instants: &[i64], zone: Zone) -> Option<(Vec<u8>, Vec<i32>)> {
        const BLOCK: usize = 256;
        let most = instants.len() * self.longest;
        i32::try_from(most).ok()?;
        let mut text = vec![0; most + PIECE];
        let mut ends = vec![0; instants.len() + 1];
        let mut end = 0;
        let mut offsets = [zone.fixed_offset().map_or(0, |micros| (micros / MICROS_PER_SECOND) as i32); BLOCK];
        let mut columns = [[0; BLOCK]; KEYS];
        for (instants, ends) in instants.chunks(BLOCK).zip(ends[1..].chunks_mut(BLOCK)) {
            if zone.fixed_offset().is_none() {
                for (offset, &utc) in offsets.iter_mut().zip(instants) {
                    *offset = zone.offset_seconds_at(utc);
                }
            }
            let mut all_covered = true;
            for (row, &utc) in (0..BLOCK).zip(instants) {
                let (keys, is_covered) =
                    keys(utc.wrapping_add(i64::from(offsets[row]) * MICROS_PER_SECOND), offsets[row]);
                columns.iter_mut().zip(keys).for_each(|(column, key)| column[row] = key);
                all_covered &= is_covered;
            }
            if !all_covered {
                return None;
            }
            for (row, row_end) in (0..BLOCK).zip(ends) {
                end = self.fill(&mut text, end, |key| columns[key as usize][row]);
                *row_end = end as i32;
            }
        }
        text.truncate(end);
        Some((text, ends))
    }

    /// Writes one value from `at` on, and returns where it ends.
    #[inline(always)]
    fn fill(&self, text: &mut [u8], mut at: usize, value_of: impl Fn(Key) -> u16) -> usize {
        for (key, pieces) in &self.slots {
            let piece = &pieces[usize::from(value_of(*key))];
            text[at..at + PIECE].copy_from_slice(piece);
            at += length(piece);
        }
        at
    }
}

/// Building the tables.
impl Template {
    /// The template for values that have every field, unless the pattern names a zone or is very long.
    pub(super) fn of(items: &[Item]) -> Option<Template> {
        let mut template = Template::default();
        template.add_all(items)?;
        template.longest = template.slots.iter().map(|(_, pieces)| longest(pieces)).sum();
        Some(template)
    }

    fn add_all(&mut self, items: &[Item]) -> Option<()> {
        items.iter().try_for_each(|item| match *item {
            Item::Literal(ref text) => text.bytes().try_for_each(|byte| self.add_literal(byte)),
            Item::Number(Number { field: Field::Year | Field::YearOfEra, min_digits: ..=4, .. }) => {
                self.add_digits(Key::Century, 2, 2)?;
                self.add_digits(Key::YearOfCentury, 2, 2)
            }
            Item::ShortYear(_) => self.add_digits(Key::YearOfCentury, 2, 2),
            Item::Number(Number { field, .. }) | Item::Text { field, .. } => {
                let key = Key::of(field)?;
                self.add(key, |out, value| write_item(out, item, &key.sample(value)))
            }
            Item::Fraction { max_digits, .. } => {
                self.add_digits(Key::Millis, 3, max_digits.min(3))?;
                if max_digits > 3 {
                    self.add_digits(Key::Micros, 3, max_digits.min(6) - 3)?;
                }
                (6..max_digits).try_for_each(|_| self.add_literal(b'0'))
            }
            Item::Offset(style) => self.add(Key::Offset, |out, value| {
                style.write(out, (value as i32 - ZERO_OFFSET) * QUARTER_HOUR);
                Some(())
            }),
            Item::Optional(ref items) => self.add_all(items),
            Item::ZoneId | Item::ZoneName(_) => None,
        })
    }

    /// The first `kept` digits of the key, once it is padded to `width`.
    fn add_digits(&mut self, key: Key, width: usize, kept: usize) -> Option<()> {
        self.add(key, |out, value| {
            write_padded(out, value.into(), width);
            out.truncate(kept);
            Some(())
        })
    }

    /// Appends a byte to every text of the last slot, or to a new slot if that one is full.
    fn add_literal(&mut self, byte: u8) -> Option<()> {
        if self.slots.last().is_none_or(|(_, pieces)| longest(pieces) == PIECE - 1) {
            // A slot with only literal text can have any key, and this one has the fewest values.
            self.add(Key::Weekday, |_, _| Some(()))?;
        }
        for piece in &mut self.slots.last_mut()?.1 {
            piece[length(piece)] = byte;
            piece[PIECE - 1] += 1;
        }
        Some(())
    }

    /// Adds a slot, whose text for each value of `key` is what `write` writes.
    fn add(&mut self, key: Key, write: impl Fn(&mut Vec<u8>, u32) -> Option<()>) -> Option<()> {
        let mut pieces = vec![[0; PIECE]; key.values().end as usize];
        let mut text = Vec::new();
        for value in key.values() {
            text.clear();
            write(&mut text, value)?;
            let (count, bytes) = pieces[value as usize].split_last_mut()?;
            bytes.get_mut(..text.len())?.copy_from_slice(&text);
            *count = text.len() as u8;
        }
        self.slots.push((key, pieces));
        self.has_time |= key >= Key::Hour;
        self.has_offset |= key == Key::Offset;
        if self.slots.len() > MAX_SLOTS { None } else { Some(()) }
    }
}

impl Key {
    /// The key that decides a field.
    fn of(field: Field) -> Option<Key> {
        Some(match field {
            Field::Quarter | Field::Month | Field::Era => Key::Month,
            Field::Day | Field::WeekOfMonth => Key::Day,
            Field::DayOfYear => Key::DayOfYear,
            Field::Weekday => Key::Weekday,
            Field::Afternoon | Field::Hour0To23 | Field::Hour1To24 | Field::Hour0To11 | Field::Hour1To12 => Key::Hour,
            Field::Minute => Key::Minute,
            Field::Second => Key::Second,
            Field::Year | Field::YearOfEra | Field::ModifiedJulianDay | Field::Nano => return None,
        })
    }

    fn values(self) -> Range<u32> {
        match self {
            Key::Century | Key::YearOfCentury => 0..100,
            Key::Month => 1..13,
            Key::Day => 1..32,
            Key::DayOfYear => 1..367,
            Key::Weekday => 0..7,
            Key::Hour => 0..24,
            Key::Minute | Key::Second => 0..60,
            Key::Millis | Key::Micros => 0..1_000,
            Key::Offset => 0..2 * ZERO_OFFSET as u32 + 1,
        }
    }

    /// Some moment at which this key has `value`. It is in 2024, a leap year that starts on a Monday.
    fn sample(self, value: u32) -> Moment {
        let first = Date { year: 2024, month: 1, day: 1 };
        let date = match self {
            Key::Month => Date { month: value, ..first },
            _ => Date::from_days(first.to_days() + (value - self.values().start) as i32),
        };
        Moment {
            date: Some(date),
            time: Some(Time { hour: value, minute: value, second: value, nano: 0 }),
            instant: None,
        }
    }
}

#[inline(always)]
fn length(piece: &Piece) -> usize {
    piece[PIECE - 1].into()
}

fn longest(pieces: &[Piece]) -> usize {
    pieces.iter().map(length).max().unwrap_or(0)
}
