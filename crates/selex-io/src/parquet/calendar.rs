//! Rebases the dates and timestamps that Spark wrote in its legacy calendar.
//!
//! Spark 2, and later versions in their LEGACY mode, count days by the Julian calendar before 15 October 1582. They
//! also give every time before 1900 the modern standard offset of its zone, as `java.util.TimeZone` does. Rebasing
//! finds the wall-clock time that the writer meant, and gives it its number in the proleptic Gregorian calendar.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use selex_formats::options::Options;
use selex_text::calendar::{Date, MICROS_PER_DAY, timestamp_at};
use selex_text::zone::Zone;
use selex_types::condition::INVALID_OPTIONS;
use selex_types::layout::{self, Lists};
use selex_types::{DataType, Error, Result, bail};

use super::footer::Footer;
use crate::read::conform::map;

const FIRST_GREGORIAN_DAY: i32 = Date { year: 1582, month: 10, day: 15 }.to_days();
const START_OF_1900: i64 = Date { year: 1900, month: 1, day: 1 }.to_days() as i64 * MICROS_PER_DAY;

/// What is assumed of a file that Spark did not write.
#[derive(Clone, Copy)]
pub(super) struct CalendarOptions {
    /// The option `datetimeRebaseMode` is LEGACY.
    is_legacy: bool,
    /// The option `int96RebaseMode` is LEGACY.
    is_int96_legacy: bool,
}

/// What one file needs.
#[derive(Clone, Copy)]
pub(crate) struct Rebase {
    dates: bool,
    timestamps: bool,
    zone: Zone,
    /// The offset that the writer gave to the times before 1900, in microseconds.
    standard_offset: i64,
}

impl CalendarOptions {
    pub(super) fn new(options: &Options) -> Result<Self> {
        let is_legacy = |name| match options.get(name).unwrap_or("CORRECTED").to_ascii_uppercase().as_str() {
            "LEGACY" => Ok(true),
            "CORRECTED" => Ok(false),
            "EXCEPTION" => Err(Error::not_implemented(format_args!("{name}=EXCEPTION"))),
            other => bail!(INVALID_OPTIONS, "The option `{name}` is LEGACY or CORRECTED, not {other}."),
        };
        Ok(Self { is_legacy: is_legacy("datetimeRebaseMode")?, is_int96_legacy: is_legacy("int96RebaseMode")? })
    }
}

impl Rebase {
    /// What the file of this footer needs, if anything.
    pub(super) fn of(footer: &Footer, options: CalendarOptions) -> Result<Option<Self>> {
        let is_legacy = |first_modern_version: &str, marker: &str, assumed: bool| {
            let Some(version) = footer.note("org.apache.spark.version") else { return assumed };
            major_and_minor(version) < major_and_minor(first_modern_version) || footer.note(marker).is_some()
        };
        let dates = is_legacy("3.0", "org.apache.spark.legacyDateTime", options.is_legacy);
        // Spark writes all the timestamps of a file in one physical type.
        let timestamps = if footer.has_int96() {
            is_legacy("3.1", "org.apache.spark.legacyINT96", options.is_int96_legacy)
        } else {
            dates
        };
        if !dates && !timestamps {
            return Ok(None);
        }
        let zone = match footer.note("org.apache.spark.timeZone") {
            Some(id) => Zone::named(id)?,
            // Older versions wrote in the zone of their machine, which Spark takes to be that of this one.
            None => Zone::named(&Zone::system_id())?,
        };
        Ok(Some(Self { dates, timestamps, zone, standard_offset: standard_offset(zone) }))
    }

    /// `array` with the dates and timestamps at any depth rebased.
    pub(crate) fn apply(&self, array: &ArrayRef, data_type: &DataType) -> ArrayRef {
        match data_type {
            DataType::Date if self.dates => map(array, rebase_day),
            DataType::Timestamp if self.timestamps => {
                map(array, |micros| self.rebase_instant(micros).unwrap_or(micros))
            }
            DataType::Struct(fields) => {
                let mut columns = array.as_struct().columns().to_vec();
                for (column, field) in columns.iter_mut().zip(fields.iter()) {
                    *column = self.apply(column, &field.data_type);
                }
                layout::structure(columns, array.nulls().cloned(), array.len())
            }
            DataType::Array(of) => {
                let lists = Lists::new(array);
                lists.with_elements(self.apply(&lists.elements, &of.element))
            }
            DataType::Map(of) => {
                let maps = Lists::new(array);
                let keys = self.apply(maps.keys(), &of.key);
                let values = self.apply(maps.values(), &of.value);
                layout::map(maps.offsets, keys, values, maps.nulls)
            }
            _ => array.clone(),
        }
    }

    /// `None` for a number so far from 1970 that it is no time.
    fn rebase_instant(&self, micros: i64) -> Option<i64> {
        if micros >= START_OF_1900 {
            return Some(micros);
        }
        let local = micros.checked_add(self.standard_offset)?;
        let day = rebase_day(local.div_euclid(MICROS_PER_DAY) as i32);
        self.zone.to_utc(timestamp_at(day, local.rem_euclid(MICROS_PER_DAY))?)
    }
}

/// The Gregorian day that has the same year, month and day of the month as `day` has in the legacy calendar.
fn rebase_day(day: i32) -> i32 {
    const DAYS_IN_FOUR_YEARS: i64 = 4 * 365 + 1;
    /// 1 March of the year 0 in the Julian calendar. In years that start in March, a leap day is the last day.
    const JULIAN_EPOCH: i64 = -719_470;
    if day >= FIRST_GREGORIAN_DAY {
        return day;
    }
    let elapsed = i64::from(day) - JULIAN_EPOCH;
    let year = (4 * elapsed + 3).div_euclid(DAYS_IN_FOUR_YEARS);
    // The Julian calendar has a leap day in every century year, and is two days behind in the year 0.
    let days_ahead = year.div_euclid(100) - year.div_euclid(400) - 2;
    (i64::from(day) - days_ahead) as i32
}

/// The offset of `zone` without summer time. Spark rebases by a table that was made late in 2020.
fn standard_offset(zone: Zone) -> i64 {
    // Java takes Morocco to be on summer time nearly all year.
    if matches!(zone.to_string().as_str(), "Africa/Casablanca" | "Africa/El_Aaiun") {
        return 0;
    }
    let offset_in = |month| zone.offset_at(i64::from(Date { year: 2021, month, day: 1 }.to_days()) * MICROS_PER_DAY);
    offset_in(1).min(offset_in(7))
}

fn major_and_minor(version: &str) -> Vec<u32> {
    version.split('.').take(2).map(|number| number.parse().unwrap_or(0)).collect()
}
