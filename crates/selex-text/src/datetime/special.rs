//! The words `epoch`, `now`, `today`, `yesterday` and `tomorrow`, which Spark accepts in constants but not in data.

use crate::zone::Zone;

/// The date that a special word means at the instant `now`.
pub fn special_date(text: &str, now: i64, zone: Zone) -> Option<i32> {
    Some(match Special::parse(text)? {
        Special::Epoch => 0,
        Special::Now => zone.date_of(now),
        Special::Midnight { days_ahead } => zone.date_of(now) + days_ahead,
    })
}

/// The instant that a special word means at the instant `now`.
pub fn special_timestamp(text: &str, now: i64, zone: Zone) -> Option<i64> {
    match Special::parse(text)? {
        Special::Epoch => Some(0),
        Special::Now => Some(now),
        Special::Midnight { days_ahead } => zone.start_of_day(zone.date_of(now) + days_ahead),
    }
}

/// The wall-clock time that a special word means at the instant `now`.
pub fn special_timestamp_ntz(text: &str, now: i64, zone: Zone) -> Option<i64> {
    special_timestamp(text, zone.to_local(now), Zone::UTC)
}

#[derive(Clone, Copy)]
enum Special {
    Epoch,
    Now,
    Midnight { days_ahead: i32 },
}

impl Special {
    const WORDS: [(&str, Special); 5] = [
        ("epoch", Special::Epoch),
        ("now", Special::Now),
        ("today", Special::Midnight { days_ahead: 0 }),
        ("yesterday", Special::Midnight { days_ahead: -1 }),
        ("tomorrow", Special::Midnight { days_ahead: 1 }),
    ];

    /// Any word but `now` may have a zone after it, which must be valid and changes nothing.
    fn parse(text: &str) -> Option<Special> {
        let text = text.trim_matches(|c| c <= ' ');
        let (word, zone) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        let &(_, special) = Special::WORDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))?;
        let zone = zone.trim_start_matches([' ', '\t']);
        let takes_zone = !matches!(special, Special::Now);
        let is_valid = zone.is_empty() || (takes_zone && Zone::parse(zone).is_some());
        is_valid.then_some(special)
    }
}
