//! Spark's date-time patterns, such as `dd/MM/yyyy HH:mm`: compiled once, then used to write or read many values.

mod compile;
mod item;
mod layout;
mod offset;
mod read;
mod write;

use crate::calendar::{Date, Time, day_of, timestamp_at};
use crate::zone::Zone;
pub use compile::PatternError;
use compile::Purpose;
use item::Item;
use layout::Layout;
use read::Parsed;
use write::Value;

/// A compiled pattern.
///
/// The `write_` methods append to `out`. They return `false`, and append nothing, if the pattern asks for a field that
/// the value lacks.
#[derive(Clone, Debug)]
pub struct Pattern {
    items: Vec<Item>,
    /// The fast path, for a pattern whose fields all have fixed places.
    layout: Option<Layout>,
}

impl Pattern {
    pub fn for_formatting(pattern: &str) -> Result<Pattern, PatternError> {
        let items = compile::compile(pattern, Purpose::Formatting)?;
        Ok(Pattern { layout: Layout::of(&items), items })
    }

    pub fn for_parsing(pattern: &str) -> Result<Pattern, PatternError> {
        let items = compile::compile(pattern, Purpose::Parsing)?;
        // Some layouts are never read, such as a year that runs into a fraction, and the fast path must agree.
        let layout = Layout::of(&items).filter(|layout| read::read(&items, &layout.sample()).is_some());
        Ok(Pattern { items, layout })
    }

    pub fn write_date(&self, out: &mut Vec<u8>, days: i32) -> bool {
        let date = Date::from_days(days);
        self.layout.as_ref().is_some_and(|layout| !layout.has_time() && layout.write(out, date, Time::default()))
            || write::write(out, &self.items, &Value { date: Some(date), time: None, instant: None })
    }

    #[inline]
    pub fn write_timestamp(&self, out: &mut Vec<u8>, utc: i64, zone: Zone) -> bool {
        let (days, micros) = zone.split(utc);
        self.write(out, Date::from_days(days), Time::of_timestamp(micros), Some((utc, zone)))
    }

    #[inline]
    pub fn write_timestamp_ntz(&self, out: &mut Vec<u8>, local: i64) -> bool {
        self.write(out, Date::from_days(day_of(local)), Time::of_timestamp(local), None)
    }

    /// A whole column of wall-clock times, end to end, if their texts are sure to be equally long.
    ///
    /// This is several times faster than writing each, and more so when inlined where wide vectors are enabled.
    #[inline(always)]
    pub fn write_fixed_width(&self, locals: &[i64]) -> Option<Vec<u8>> {
        self.layout.as_ref()?.write_all(locals)
    }

    pub fn has_fixed_width(&self) -> bool {
        self.layout.is_some()
    }

    pub fn write_time(&self, out: &mut Vec<u8>, nanos: i64) -> bool {
        write::write(out, &self.items, &Value { date: None, time: Some(Time::from_nanos(nanos)), instant: None })
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>, date: Date, time: Time, instant: Option<(i64, Zone)>) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.write(out, date, time))
            || write::write(out, &self.items, &Value { date: Some(date), time: Some(time), instant })
    }

    /// The date in the text. Fields that the pattern lacks are those of 1970-01-01 00:00:00.
    #[inline]
    pub fn parse_date(&self, text: &[u8]) -> Option<i32> {
        self.parse(text).map(|parsed| parsed.days)
    }

    /// The instant in the text, which is in `zone` unless it has its own.
    #[inline]
    pub fn parse_timestamp(&self, text: &[u8], zone: Zone) -> Option<i64> {
        match self.layout.as_ref().and_then(|layout| layout.read(text)) {
            Some(parsed) => zone.to_utc(parsed.local()?),
            None => {
                read::read(&self.items, text).and_then(|parsed| parsed.zone.unwrap_or(zone).to_utc(parsed.local()?))
            }
        }
    }

    /// The wall-clock time in the text. A zone in the text is ignored.
    #[inline]
    pub fn parse_timestamp_ntz(&self, text: &[u8]) -> Option<i64> {
        self.parse(text)?.local()
    }

    /// Like [`Pattern::parse_timestamp_ntz`], but refuses text with a zone.
    #[inline]
    pub fn parse_timestamp_without_zone(&self, text: &[u8]) -> Option<i64> {
        self.parse(text).filter(|parsed| parsed.zone.is_none())?.local()
    }

    /// The time of day in the text, as nanoseconds.
    pub fn parse_time(&self, text: &[u8]) -> Option<i64> {
        self.parse(text).map(|parsed| parsed.time.to_nanos())
    }

    #[inline]
    fn parse(&self, text: &[u8]) -> Option<Parsed> {
        self.layout.as_ref().and_then(|layout| layout.read(text)).or_else(|| read::read(&self.items, text))
    }
}

impl Parsed {
    #[inline]
    fn local(self) -> Option<i64> {
        timestamp_at(self.days, self.time.to_micros())
    }
}
