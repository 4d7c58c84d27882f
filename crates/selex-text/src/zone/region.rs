//! The offsets of a named zone: a table for the usual years, and the database for the rest.
//!
//! Columns are seldom sorted by time, so remembering the last period would mostly miss. The table cuts time into equal
//! spans, each short enough to hold one change of offset, which makes a lookup a shift, a load and a comparison.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use crate::calendar::{DAYS_PER_ERA, MICROS_PER_DAY, MICROS_PER_SECOND};

/// Spans of 2^43 microseconds (102 days), from 1916 to 2202.
const SPAN_BITS: u32 = 43;
const SPANS: usize = 1024;
const TABLE_START: i64 = -192 << SPAN_BITS;
/// More than any offset, so a search that starts this much earlier misses no change.
const MARGIN: i64 = 2 * MICROS_PER_DAY;

/// A zone of the time-zone database.
pub(super) struct Region {
    rules: TimeZone,
    fixed_offset: Option<i64>,
    by_instant: OffsetTable,
    by_wall_clock: OffsetTable,
}

impl Region {
    /// The region of this name, in any case. Each is built once and kept, as there are only some 600.
    pub(super) fn find(name: &str) -> Option<&'static Region> {
        /// By the name in small letters.
        type Regions = HashMap<Box<[u8]>, OnceLock<Option<Box<Region>>>>;
        static REGIONS: LazyLock<Regions> = LazyLock::new(|| {
            let database = TimeZoneDatabase::bundled();
            let in_java =
                database.available().filter(|name| !matches!(name.as_str(), "Factory" | "ROC" | "EST" | "HST" | "MST"));
            in_java.map(|name| (name.as_str().as_bytes().to_ascii_lowercase().into(), OnceLock::new())).collect()
        });
        const LONGEST_NAME: usize = 64;
        let mut room = [0; LONGEST_NAME];
        let key = room.get_mut(..name.len())?;
        key.copy_from_slice(name.as_bytes());
        key.make_ascii_lowercase();
        let build = || TimeZoneDatabase::bundled().get(name).ok().map(|rules| Box::new(Region::new(rules)));
        REGIONS.get(&*key)?.get_or_init(build).as_deref()
    }

    fn new(rules: TimeZone) -> Region {
        let changes = || changes_from(&rules, TABLE_START - MARGIN);
        let first = offset_in(&rules, TABLE_START);
        let never_changes = rules.following(Timestamp::MIN).next().is_none();
        Region {
            fixed_offset: never_changes.then_some(i64::from(first) * MICROS_PER_SECOND),
            by_instant: OffsetTable::new(first, changes()),
            by_wall_clock: OffsetTable::new(first, changes().map(Change::on_wall_clock)),
            rules,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.rules.iana_name().unwrap_or_default()
    }

    #[inline]
    pub(super) fn fixed_offset(&self) -> Option<i64> {
        self.fixed_offset
    }

    /// Seconds east of Greenwich at an instant.
    #[inline]
    pub(super) fn offset_at(&self, utc: i64) -> i32 {
        self.by_instant.offset(utc).unwrap_or_else(|| offset_in(&self.rules, utc))
    }

    /// The offset by which to read a wall-clock time. In a gap or an overlap it is the one before the change.
    #[inline]
    pub(super) fn offset_for_local(&self, local: i64) -> i32 {
        self.by_wall_clock.offset(local).unwrap_or_else(|| self.search_local(local))
    }

    /// Like [`Self::offset_for_local`], from the database.
    #[cold]
    fn search_local(&self, local: i64) -> i32 {
        let local = into_range(local);
        let earlier = local - MARGIN;
        let passed = changes_from(&self.rules, earlier).take_while(|change| change.on_wall_clock().at <= local);
        passed.last().map_or_else(|| offset_in(&self.rules, earlier), |change| change.after)
    }

    /// The latest change of offset at or before an instant.
    #[cold]
    pub(super) fn last_change(&self, utc: i64) -> Option<i64> {
        let change = self.rules.preceding(timestamp(into_range(utc) + MICROS_PER_SECOND)).next()?;
        Some(utc - (into_range(utc) - change.timestamp().as_second() * MICROS_PER_SECOND))
    }

    /// Whether daylight saving time is in force at an instant.
    pub(super) fn is_daylight(&self, utc: i64) -> bool {
        self.rules.to_offset_info(timestamp(into_range(utc))).dst().is_dst()
    }
}

/// The time at which the offset changes, and the offsets in seconds on each side of it.
#[derive(Clone, Copy)]
struct Change {
    at: i64,
    before: i32,
    after: i32,
}

impl Change {
    /// Stands for a span with several changes.
    const CROWDED: Change = Change { at: 0, before: i32::MIN, after: i32::MIN };

    /// The change as wall-clock times meet it: at the end of its gap or overlap.
    fn on_wall_clock(self) -> Change {
        Change { at: self.at + i64::from(self.before.max(self.after)) * MICROS_PER_SECOND, ..self }
    }
}

/// The change in each span. A span without one has a change to the same offset, at its end.
struct OffsetTable(Box<[Change; SPANS]>);

impl OffsetTable {
    /// The table that starts with `offset`, and goes through `changes` in order.
    fn new(mut offset: i32, changes: impl Iterator<Item = Change>) -> OffsetTable {
        let mut changes = changes.peekable();
        OffsetTable(Box::new(std::array::from_fn(|span| {
            let end = TABLE_START + ((span as i64 + 1) << SPAN_BITS);
            let mut entry = Change { at: end, before: offset, after: offset };
            while let Some(change) = changes.next_if(|change| change.at < end) {
                let is_first = entry.at == end;
                entry = if is_first { change } else { Change::CROWDED };
                offset = change.after;
            }
            entry
        })))
    }

    /// The offset at a time, unless that is outside the table or in a crowded span.
    #[inline]
    fn offset(&self, micros: i64) -> Option<i32> {
        let span = micros.wrapping_sub(TABLE_START) as u64 >> SPAN_BITS;
        let change = self.0.get(usize::try_from(span).ok()?)?;
        let offset = std::hint::select_unpredictable(micros < change.at, change.before, change.after);
        (offset != Change::CROWDED.before).then_some(offset)
    }
}

/// The changes after an instant, in order.
fn changes_from(rules: &TimeZone, utc: i64) -> impl Iterator<Item = Change> {
    let mut offset = offset_in(rules, utc);
    rules.following(timestamp(utc)).map(move |transition| {
        let at = transition.timestamp().as_second() * MICROS_PER_SECOND;
        let change = Change { at, before: offset, after: transition.offset().seconds() };
        offset = change.after;
        change
    })
}

/// The offset at an instant, from the database.
#[cold]
fn offset_in(rules: &TimeZone, utc: i64) -> i32 {
    rules.to_offset(timestamp(into_range(utc))).seconds()
}

/// Moves a distant time by whole 400-year cycles into the database's range. Its rules are periodic out there.
fn into_range(micros: i64) -> i64 {
    const ERA: i64 = DAYS_PER_ERA as i64 * MICROS_PER_DAY;
    if (micros / ERA).abs() < 2 { micros } else { micros % ERA + micros.signum() * ERA }
}

fn timestamp(micros: i64) -> Timestamp {
    Timestamp::from_second(micros.div_euclid(MICROS_PER_SECOND)).unwrap_or(Timestamp::MAX)
}
