//! Reads and prints zone ids.

use std::fmt;

use selex_types::condition::INVALID_TIMEZONE;
use selex_types::{Result, Settings, error};

use super::{Region, Rules, Zone};

/// The three-letter ids that Java keeps for compatibility, sorted.
const SHORT_IDS: [(&str, &str); 28] = [
    ("ACT", "Australia/Darwin"),
    ("AET", "Australia/Sydney"),
    ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"),
    ("CNT", "America/St_Johns"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("EST", "-05:00"),
    ("HST", "-10:00"),
    ("IET", "America/Indiana/Indianapolis"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("MIT", "Pacific/Apia"),
    ("MST", "-07:00"),
    ("NET", "Asia/Yerevan"),
    ("NST", "Pacific/Auckland"),
    ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"),
    ("PRT", "America/Puerto_Rico"),
    ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"),
    ("VST", "Asia/Ho_Chi_Minh"),
];

/// What may stand before an offset.
pub(crate) const PREFIXES: [&str; 4] = ["UTC", "GMT", "UT", ""];

impl Zone {
    /// The session's zone.
    pub fn of(settings: &Settings) -> Result<Zone> {
        Zone::named(&settings.time_zone)
    }

    /// Like [`Zone::parse`], with the error that a user sees.
    pub fn named(id: &str) -> Result<Zone> {
        Zone::parse(id).ok_or_else(|| {
            error!(INVALID_TIMEZONE, "'{id}' is not a time zone. Use one such as Europe/Warsaw or +02:00.")
                .with_value(id)
        })
    }

    /// Reads `Europe/Warsaw`, `PST`, `Z`, `UTC`, `+05:30`, `-8`, `GMT+1` and the like. Case matters.
    pub fn parse(id: &str) -> Option<Zone> {
        if id == "Z" {
            return Zone::from_offset(0);
        }
        for prefix in PREFIXES {
            match id.strip_prefix(prefix).map(str::as_bytes) {
                Some([]) if !prefix.is_empty() => return Zone::fixed(prefix, 0),
                Some(offset @ [b'+' | b'-', ..]) => return Zone::with_offset(prefix, offset),
                _ => {}
            }
        }
        match SHORT_IDS.binary_search_by_key(&id, |&(short, _)| short) {
            Ok(found) => Zone::parse(SHORT_IDS[found].1),
            Err(_) => Region::find(id).filter(|region| region.name() == id).map(|region| Zone(Rules::Region(region))),
        }
    }

    /// Reads a sign and then hours, and perhaps minutes and seconds.
    #[inline]
    pub(crate) fn with_offset(prefix: &'static str, text: &[u8]) -> Option<Zone> {
        let (&sign, digits) = text.split_first()?;
        let seconds = offset_seconds(digits)?;
        Zone::fixed(prefix, if sign == b'-' { -seconds } else { seconds })
    }

    /// The region of this name, in any case.
    pub(crate) fn region(name: &str) -> Option<Zone> {
        Region::find(name).map(|region| Zone(Rules::Region(region)))
    }
}

/// The seconds in an offset without its sign, such as `5`, `0530` or `05:30:00`.
#[inline]
fn offset_seconds(text: &[u8]) -> Option<i32> {
    let [h1, h2, m1, m2, s1, s2] = match *text {
        [h] => [b'0', h, b'0', b'0', b'0', b'0'],
        [h1, h2] => [h1, h2, b'0', b'0', b'0', b'0'],
        [h, b':', m] => [b'0', h, b'0', m, b'0', b'0'],
        [h, b':', m1, m2] => [b'0', h, m1, m2, b'0', b'0'],
        [h1, h2, b':', m] => [h1, h2, b'0', m, b'0', b'0'],
        [h1, h2, m1, m2] | [h1, h2, b':', m1, m2] => [h1, h2, m1, m2, b'0', b'0'],
        [h, b':', m1, m2, b':', s1, s2] => [b'0', h, m1, m2, s1, s2],
        [h1, h2, m1, m2, s1, s2] | [h1, h2, b':', m1, m2, b':', s1, s2] => [h1, h2, m1, m2, s1, s2],
        _ => return None,
    };
    Some(below_sixty(h1, h2)? * 3600 + below_sixty(m1, m2)? * 60 + below_sixty(s1, s2)?)
}

/// The value of two digits from `00` to `59`.
#[inline]
pub(crate) fn below_sixty(tens: u8, ones: u8) -> Option<i32> {
    if !matches!(tens, b'0'..=b'5') || !ones.is_ascii_digit() {
        return None;
    }
    Some(i32::from((tens - b'0') * 10 + (ones - b'0')))
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Rules::Region(region) => f.write_str(region.name()),
            Rules::Fixed { prefix: "", seconds: 0 } => f.write_str("Z"),
            Rules::Fixed { prefix, seconds: 0 } => f.write_str(prefix),
            Rules::Fixed { prefix, seconds } => {
                let sign = if seconds < 0 { '-' } else { '+' };
                let size = seconds.unsigned_abs();
                write!(f, "{prefix}{sign}{:02}:{:02}", size / 3600, size / 60 % 60)?;
                if size % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", size % 60) }
            }
        }
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
