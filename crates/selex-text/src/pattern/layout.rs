//! The fast way to read: patterns such as `dd/MM/yyyy HH:mm`, in which every field has a fixed place.

use std::ops::Range;

use super::item::{Field, Item, Number};
use super::offset::OffsetStyle;
use super::read::{self, Parsed};
use super::write::{self, Value};
use crate::calendar::{Date, Time};
use crate::datetime::word::Shape;
use crate::zone::Zone;

/// The place of a field that the pattern lacks.
const NOWHERE: usize = usize::MAX / 2;

#[derive(Clone, Debug)]
pub(super) struct Layout {
    length: usize,
    /// Eight-byte windows that cover the text, each with its start.
    words: Vec<(usize, Shape)>,
    /// Where the two digits of the century, year, month, day, hour, minute and second start.
    places: [usize; 7],
    /// The century, if the text has none.
    century: u32,
    /// Where a month of three letters starts, and those of each month as [`letters`] gives them.
    month_name: Option<(usize, [u32; 12])>,
    fraction: Option<Range<usize>>,
    /// The offset that ends the text, and whether it may be left out.
    offset: Option<(OffsetStyle, bool)>,
}

impl Layout {
    pub(super) fn of(items: &[Item]) -> Option<Layout> {
        let mut layout = Layout {
            length: 0,
            words: Vec::new(),
            places: [NOWHERE; 7],
            century: 19,
            month_name: None,
            fraction: None,
            offset: None,
        };
        let mut template = Vec::new();
        layout.add_all(items, &mut template, false)?;
        layout.length = template.len();
        let last = template.len().checked_sub(8)?;
        let starts = (0..template.len()).step_by(8).map(|start| start.min(last));
        layout.words =
            starts.map(|start| Some((start, Shape::new(*template[start..].first_chunk()?)))).collect::<Option<_>>()?;

        // Some patterns read nothing, such as a year that runs into a fraction, and the fast way must agree.
        let (mut sample, date) = (Vec::new(), Date { year: 2001, month: 2, day: 3 });
        write::write(
            &mut sample,
            items,
            &Value { date: Some(date), time: Time::new(4, 5, 6, 0), instant: Some((0, Zone::UTC)) },
        );
        let (fast, general) = (layout.read(&sample)?, read::read(items, &sample)?);
        ((fast.days, fast.time) == (general.days, general.time)).then_some(layout)
    }

    /// An optional part is taken to be there. Text without it has another length, and is read the general way.
    fn add_all(&mut self, items: &[Item], template: &mut Vec<u8>, is_optional: bool) -> Option<()> {
        const PAIRS: [Field; 5] = [Field::Month, Field::Day, Field::Hour0To23, Field::Minute, Field::Second];
        for item in items {
            let start = template.len();
            let mut pair = |field: usize| {
                template.extend([Shape::DIGIT; 2]);
                (std::mem::replace(&mut self.places[field], template.len() - 2) == NOWHERE).then_some(())
            };
            match *item {
                _ if self.offset.is_some() => return None,
                Item::Literal(ref text) if !text.contains('0') => template.extend(text.bytes()),
                Item::Number(Number { field: Field::Year, min_digits: 4, .. }) => pair(0).and_then(|()| pair(1))?,
                Item::ShortYear(Field::Year) => self.century = pair(1).and(Some(20))?,
                Item::Number(Number { field, min_digits: 2, .. }) => {
                    pair(2 + PAIRS.iter().position(|&own| own == field)?)?
                }
                Item::Text { field: Field::Month, words, .. } if words[0].len() == 3 && self.month_name.is_none() => {
                    self.month_name = Some((start, std::array::from_fn(|month| letters(words[month].as_bytes()))));
                    template.extend([Shape::ANY; 3]);
                }
                Item::Fraction { max_digits, .. } if self.fraction.is_none() => {
                    self.fraction = Some(start..start + max_digits);
                    template.resize(start + max_digits, Shape::DIGIT);
                }
                Item::Offset(style) => self.offset = Some((style, is_optional && items.len() == 1)),
                Item::Optional(ref items) => self.add_all(items, template, true)?,
                _ => return None,
            }
        }
        (self.month_name.is_none() || self.places[2] == NOWHERE).then_some(())
    }

    /// Reads text that fills the layout exactly. Other text may still be valid by the general rules.
    #[inline(always)]
    pub(super) fn read(&self, text: &[u8]) -> Option<Parsed> {
        let (text, rest) = text.split_at_checked(self.length)?;
        let zone = match (self.offset, rest) {
            (None | Some((_, true)), []) => None,
            (offset, _) => Some(Zone::from_offset(offset?.0.read(rest).filter(|(_, rest)| rest.is_empty())?.0)?),
        };
        self.words.iter().all(|&(start, shape)| shape.matches(text, start)).then_some(())?;
        let pair = |field: usize, default: u32| match text.get(self.places[field]..) {
            Some(&[tens, ones, ..]) => u32::from(tens & 15) * 10 + u32::from(ones & 15),
            _ => default,
        };
        let month = self.month_name.as_ref().map_or(pair(2, 1), |(start, names)| {
            let found = letters(&text[*start..]);
            (1..).zip(names).map(|(month, &name)| month * u32::from(name == found)).sum()
        });
        let date = Date::new((pair(0, self.century) * 100 + pair(1, 70)) as i32, month, pair(3, 1))?;
        let nano = self.fraction.clone().map_or(0, |fraction| {
            10u32.pow(9 - fraction.len() as u32)
                * text[fraction].iter().fold(0, |value, digit| value * 10 + u32::from(digit & 15))
        });
        Some(Parsed { days: date.to_days(), time: Time::new(pair(4, 0), pair(5, 0), pair(6, 0), nano)?, zone })
    }
}

/// The first three letters of `text` as one number, without their case.
#[inline]
fn letters(text: &[u8]) -> u32 {
    u32::from_le_bytes([text[0], text[1], text[2], 0]) | 0x20_2020
}
