//! The English names of zones, for the pattern letters `z` and `v`.
//!
//! The two tables record what Spark 4.3 on Java 21 writes and reads. Java takes most names from Unicode's CLDR.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::ops::Bound::{Included, Unbounded};
use std::sync::LazyLock;

use super::{Rules, Zone};

#[derive(Clone, Copy, Debug)]
pub(crate) struct NameStyle {
    pub(crate) long: bool,
    /// The same all year, as in `Pacific Time`.
    pub(crate) generic: bool,
}

/// Appends the zone's name at an instant. A zone without one goes by its id.
pub(crate) fn write(out: &mut Vec<u8>, zone: Zone, utc: i64, style: NameStyle) -> Option<()> {
    static NAMES: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let families = rows(include_str!("written.txt")).filter_map(|mut row| Some((row.pop()?, row)));
        families.flat_map(|(zones, names)| zones.split(' ').map(move |zone| (zone, names.clone()))).collect()
    });
    let (names, is_daylight) = match zone.0 {
        Rules::Region(region) => (NAMES.get(region.name()), region.is_daylight(utc)),
        Rules::Fixed { prefix, seconds } => (NAMES.get(prefix).filter(|_| seconds == 0), false),
    };
    let season = if style.generic { 2 } else { usize::from(is_daylight) };
    match names {
        Some(names) => out.write_all(names[2 * season + usize::from(style.long)].as_bytes()).ok(),
        None => write!(out, "{zone}").ok(),
    }
}

/// The zone with the longest name that starts `text`, in any case, and the length of that name.
pub(crate) fn read(text: &[u8], style: NameStyle) -> Option<(Zone, usize)> {
    const LONGEST_NAME: usize = 64;
    static ZONES: LazyLock<BTreeMap<Vec<u8>, &str>> = LazyLock::new(|| {
        let entries =
            |row: Vec<&'static str>| (1..row.len()).map(move |at| (row[at].to_ascii_lowercase().into(), row[0]));
        rows(include_str!("read.txt")).flat_map(entries).collect()
    });
    let mut start = [0; LONGEST_NAME];
    start.iter_mut().zip(text).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    // The names that start the text sort just before it, with the longest last.
    let before = ZONES.range::<[u8], _>((Unbounded, Included(&start[..]))).rev();
    let mut candidates = before.take_while(|(name, _)| name[0] == start[0]);
    let (name, zone) = candidates.find(|(name, _)| start.starts_with(name) && name.contains(&b' ') == style.long)?;
    Some((Zone::region(zone)?, name.len()))
}

fn rows(table: &'static str) -> impl Iterator<Item = Vec<&'static str>> {
    table.lines().skip(1).map(|line| line.split('|').collect())
}
