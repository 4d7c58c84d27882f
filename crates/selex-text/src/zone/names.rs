//! The English names of the most used zones, for the pattern letters `z` and `v`.

use std::io::Write;

use super::{Rules, Zone};
use crate::calendar::MICROS_PER_HOUR;

/// The zones that share a name.
struct Family {
    /// Standard, daylight and generic.
    short: [&'static str; 3],
    long: [&'static str; 3],
    /// The zone that a parsed name stands for.
    region: &'static str,
}

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    Family { short: ["UTC"; 3], long: ["Coordinated Universal Time"; 3], region: "Etc/UTC" },
    Family { short: ["GMT"; 3], long: ["Greenwich Mean Time"; 3], region: "Etc/GMT" },
    Family { short: ["GMT", "BST", "BT"], long: ["Greenwich Mean Time", "British Summer Time", "British Time"], region: "Europe/London" },
    Family { short: ["WET", "WEST", "WET"], long: ["Western European Standard Time", "Western European Summer Time", "Western European Time"], region: "Atlantic/Canary" },
    Family { short: ["CET", "CEST", "CET"], long: ["Central European Standard Time", "Central European Summer Time", "Central European Time"], region: "Europe/Paris" },
    Family { short: ["EET", "EEST", "EET"], long: ["Eastern European Standard Time", "Eastern European Summer Time", "Eastern European Time"], region: "Europe/Bucharest" },
    Family { short: ["MSK", "MSD", "MT"], long: ["Moscow Standard Time", "Moscow Summer Time", "Moscow Time"], region: "Europe/Moscow" },
    Family { short: ["AST", "ADT", "AT"], long: ["Atlantic Standard Time", "Atlantic Daylight Time", "Atlantic Time"], region: "America/Halifax" },
    Family { short: ["EST", "EDT", "ET"], long: ["Eastern Standard Time", "Eastern Daylight Time", "Eastern Time"], region: "America/New_York" },
    Family { short: ["CST", "CDT", "CT"], long: ["Central Standard Time", "Central Daylight Time", "Central Time"], region: "America/Chicago" },
    Family { short: ["MST", "MDT", "MT"], long: ["Mountain Standard Time", "Mountain Daylight Time", "Mountain Time"], region: "America/Denver" },
    Family { short: ["PST", "PDT", "PT"], long: ["Pacific Standard Time", "Pacific Daylight Time", "Pacific Time"], region: "America/Los_Angeles" },
    Family { short: ["AKST", "AKDT", "AKT"], long: ["Alaska Standard Time", "Alaska Daylight Time", "Alaska Time"], region: "America/Juneau" },
    Family { short: ["HST", "HDT", "HT"], long: ["Hawaii-Aleutian Standard Time", "Hawaii-Aleutian Daylight Time", "Hawaii-Aleutian Time"], region: "Pacific/Honolulu" },
    Family { short: ["IST", "IDT", "IT"], long: ["India Standard Time", "India Daylight Time", "India Time"], region: "Asia/Kolkata" },
    Family { short: ["CST", "CDT", "CT"], long: ["China Standard Time", "China Daylight Time", "China Time"], region: "Asia/Shanghai" },
    Family { short: ["HKT", "HKST", "HKT"], long: ["Hong Kong Standard Time", "Hong Kong Summer Time", "Hong Kong Time"], region: "Asia/Hong_Kong" },
    Family { short: ["JST", "JDT", "JT"], long: ["Japan Standard Time", "Japan Daylight Time", "Japan Time"], region: "Asia/Tokyo" },
    Family { short: ["KST", "KDT", "KT"], long: ["Korean Standard Time", "Korean Daylight Time", "Korean Time"], region: "Asia/Seoul" },
    Family { short: ["AEST", "AEDT", "AET"], long: ["Australian Eastern Standard Time", "Australian Eastern Daylight Time", "Eastern Australia Time"], region: "Australia/Sydney" },
    Family { short: ["NZST", "NZDT", "NZT"], long: ["New Zealand Standard Time", "New Zealand Daylight Time", "New Zealand Time"], region: "Pacific/Auckland" },
];

/// 2025-01-15 and 2025-07-15: a zone is named for the rules that it keeps now.
const WINTER_AND_SUMMER: [i64; 2] = [482_472 * MICROS_PER_HOUR, 486_816 * MICROS_PER_HOUR];

#[derive(Clone, Copy, Debug)]
pub(crate) struct NameStyle {
    pub(crate) long: bool,
    /// The same all year, as in `Pacific Time`.
    pub(crate) generic: bool,
}

impl Family {
    fn of(zone: Zone) -> Option<&'static Family> {
        let region = match zone.0 {
            Rules::Region(region) => region,
            Rules::Fixed { prefix, seconds } => {
                return FAMILIES.iter().find(|family| seconds == 0 && family.short[0] == prefix);
            }
        };
        FAMILIES.iter().find(|family| {
            let named_alike = |&utc: &i64| region.abbreviation(utc, |name| family.short[..2].contains(&name));
            WINTER_AND_SUMMER.iter().all(named_alike)
                && Zone::region(family.region).is_some_and(|usual| standard_offset(usual) == standard_offset(zone))
        })
    }

    fn names(&self, style: NameStyle) -> [&'static str; 3] {
        if style.long { self.long } else { self.short }
    }
}

fn standard_offset(zone: Zone) -> i64 {
    zone.offset_at(WINTER_AND_SUMMER[0]).min(zone.offset_at(WINTER_AND_SUMMER[1]))
}

/// Appends the zone's name at an instant, if it is known. An offset is its own name.
pub(crate) fn write(out: &mut Vec<u8>, zone: Zone, utc: i64, style: NameStyle) -> Option<()> {
    let Some(family) = Family::of(zone) else {
        return matches!(zone.0, Rules::Fixed { .. }).then(|| write!(out, "{zone}").ok())?;
    };
    let daylight = matches!(zone.0, Rules::Region(region) if region.is_daylight(utc));
    out.extend_from_slice(family.names(style)[if style.generic { 2 } else { usize::from(daylight) }].as_bytes());
    Some(())
}

/// The zone with the longest name that starts `text`, in any case, and the length of that name.
pub(crate) fn read(text: &[u8], style: NameStyle) -> Option<(Zone, usize)> {
    let names = FAMILIES.iter().flat_map(|family| family.names(style).map(|name| (name, family.region)));
    // `IST` also means Irish and Israel time, and Java settles on neither India nor these.
    let matching = names.filter(|(name, _)| {
        *name != "IST" && text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
    });
    let (name, region) = matching.rev().max_by_key(|(name, _)| name.len())?;
    Some((Zone::region(region)?, name.len()))
}
