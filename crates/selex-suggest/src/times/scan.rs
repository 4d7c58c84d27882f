//! Finds the datetime pattern of one value, such as `d MMM yyyy h:mm a` for `5 Mar 2024 1:30 PM`.
//!
//! Only the form and the ranges of the fields are looked at. Whether February has a 30th is left to the engine.

use selex_text::calendar::{MONTH_NAMES, WEEKDAY_NAMES};

/// What may stand between the fields of a date that has the name of a month, and before a time. Longer ones come first.
const GAPS: [&str; 7] = [", ", ". ", "  ", " ", "-", "/", "."];

/// The order of a date that is three numbers and does not start with a four-digit year.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Day,
    Month,
    Year,
}

impl Order {
    pub(super) const ALL: [Order; 3] = [Order::Day, Order::Month, Order::Year];
}

/// What values must share to be read with one pattern.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Layout {
    pub(super) has_weekday: bool,
    pub(super) date: Option<Date>,
    pub(super) time: Option<Time>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Date {
    pub(super) form: Form,
    /// What follows the first field, and the second.
    pub(super) gaps: [&'static str; 2],
    pub(super) has_short_year: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// `2024-03-05`
    YearFirst,
    /// `05/03/2024`, in some [`Order`].
    Numbers,
    /// `2024-Mar-05`
    YearNameDay,
    /// `5 Mar 2024`
    DayNameYear,
    /// `March 5, 2024`
    NameDayYear,
    /// `Mar 5 10:30:00 2024`, as C and Java print it.
    NameDayTimeYear,
}

/// The parts of the pattern of a time that its seconds do not change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Time {
    /// What stands between the date and the time.
    pub(super) gap: &'static str,
    /// The blank before AM or PM, if the value has either.
    pub(super) half_day: Option<&'static str>,
    /// The blank before the zone, and its pattern.
    pub(super) zone: Option<(&'static str, &'static str)>,
}

/// The optional parts that one value has, or that any of several has.
#[derive(Clone, Copy, Default)]
pub(super) struct Parts {
    pub(super) short_month: bool,
    pub(super) long_month: bool,
    /// September is written `Sept`, which Spark does not know.
    pub(super) sept: bool,
    pub(super) ordinal: bool,
    pub(super) seconds: bool,
    pub(super) no_seconds: bool,
    pub(super) fraction_digits: usize,
    pub(super) no_fraction: bool,
    pub(super) comma_fraction: bool,
    /// A fraction has digits beyond the microsecond that are not zero.
    pub(super) nanoseconds: bool,
    pub(super) zone_abbreviation: bool,
    /// A zone is a region, or an offset that is not zero.
    pub(super) local_zone: bool,
}

impl Parts {
    pub(super) fn merge(&mut self, other: Parts) {
        self.short_month |= other.short_month;
        self.long_month |= other.long_month;
        self.sept |= other.sept;
        self.ordinal |= other.ordinal;
        self.seconds |= other.seconds;
        self.no_seconds |= other.no_seconds;
        self.fraction_digits = self.fraction_digits.max(other.fraction_digits);
        self.no_fraction |= other.no_fraction;
        self.comma_fraction |= other.comma_fraction;
        self.nanoseconds |= other.nanoseconds;
        self.zone_abbreviation |= other.zone_abbreviation;
        self.local_zone |= other.local_zone;
    }
}

/// A date, a time, or both.
#[derive(Default)]
pub(super) struct Moment {
    pub(super) layout: Layout,
    pub(super) parts: Parts,
    /// The fields of the date, as they are written.
    fields: [u32; 3],
}

impl Moment {
    pub(super) fn scan(value: &str) -> Option<Moment> {
        let mut scanner = Scanner { rest: value, moment: Moment::default() };
        if scanner.is_at_time() {
            scanner.time("")?;
        } else {
            scanner.date()?;
            if scanner.moment.layout.time.is_none()
                && let Some(gap) = scanner.one_of(&["T", ", ", " at ", "  ", " ", ":"])
            {
                scanner.time(gap)?;
            }
        }
        scanner.rest.is_empty().then_some(scanner.moment)
    }

    /// The year, month and day, if they are in range when three numbers are read in `order`. A time alone has zeros.
    pub(super) fn date(&self, order: Order) -> Option<[u32; 3]> {
        let Some(date) = self.layout.date else { return Some([0; 3]) };
        let [first, second, third] = self.fields;
        let [year, month, day] = match (date.form, order) {
            (Form::Numbers, Order::Year) if !date.has_short_year => return None,
            (Form::YearFirst | Form::YearNameDay, _) | (Form::Numbers, Order::Year) => [first, second, third],
            (Form::DayNameYear, _) | (Form::Numbers, Order::Day) => [third, second, first],
            (Form::NameDayYear | Form::NameDayTimeYear, _) | (Form::Numbers, Order::Month) => [third, first, second],
        };
        ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some([year, month, day])
    }
}

struct Scanner<'a> {
    rest: &'a str,
    moment: Moment,
}

/// One of the three fields of a date.
#[derive(Clone, Copy)]
enum Field {
    /// A number of this many digits.
    Digits(usize),
    Name,
}

impl<'a> Scanner<'a> {
    fn run(&mut self, is_part: impl Fn(&u8) -> bool) -> &'a str {
        let (run, rest) = self.rest.split_at(self.rest.bytes().take_while(is_part).count());
        self.rest = rest;
        run
    }

    fn digits(&mut self) -> &'a str {
        self.run(u8::is_ascii_digit)
    }

    fn one_of(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        let starts_with =
            |text: &str| self.rest.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
        let text = texts.iter().copied().find(|text| starts_with(text))?;
        self.rest = &self.rest[text.len()..];
        Some(text)
    }

    /// Takes a blank or none, and then what `scan` takes. If `scan` finds nothing, the blank stays.
    fn after_blank<T>(&mut self, scan: impl Fn(&mut Self) -> Option<T>) -> Option<(&'static str, T)> {
        let start = self.rest;
        let blank = self.one_of(&[" ", "\u{202F}", "\u{A0}"]).unwrap_or("");
        let found = scan(self);
        if found.is_none() {
            self.rest = start;
        }
        Some((blank, found?))
    }

    fn is_at_time(&self) -> bool {
        self.rest.bytes().take(3).any(|byte| byte == b':')
    }

    fn date(&mut self) -> Option<()> {
        let start = self.rest;
        if position_of_name(&WEEKDAY_NAMES, self.run(u8::is_ascii_alphabetic)).is_some() {
            self.one_of(&[", ", " "])?;
            self.moment.layout.has_weekday = true;
        } else {
            self.rest = start;
        }
        let first = self.field(0)?;
        let first_gap = self.one_of(&GAPS)?;
        let second = self.field(1)?;
        let second_gap = self.one_of(&GAPS)?;
        let has_year_last = self.is_at_time();
        if has_year_last {
            self.time(second_gap)?;
            self.one_of(&[" "])?;
        }
        let third = self.field(2)?;

        use Field::{Digits, Name};
        let are_numbers_joined = first_gap == second_gap && matches!(first_gap, "-" | "/" | "." | ". ");
        let (form, year_digits) = match (first, second, third) {
            (Name, Digits(1 | 2), Digits(4)) if has_year_last => (Form::NameDayTimeYear, 4),
            _ if has_year_last => return None,
            (Digits(4), Digits(1 | 2), Digits(1 | 2)) if are_numbers_joined => (Form::YearFirst, 4),
            // `1.2.10` is a version.
            (Digits(1), Digits(_), Digits(2)) | (Digits(_), Digits(1), Digits(2)) if first_gap == "." => return None,
            (Digits(1 | 2), Digits(1 | 2), Digits(year @ (2 | 4))) if are_numbers_joined => (Form::Numbers, year),
            (Digits(4), Name, Digits(1 | 2)) => (Form::YearNameDay, 4),
            (Digits(1 | 2), Name, Digits(year @ (2 | 4))) => (Form::DayNameYear, year),
            (Name, Digits(1 | 2), Digits(year @ (2 | 4))) => (Form::NameDayYear, year),
            _ => return None,
        };
        self.moment.layout.date = Some(Date { form, gaps: [first_gap, second_gap], has_short_year: year_digits == 2 });
        Some(())
    }

    fn field(&mut self, position: usize) -> Option<Field> {
        let digits = self.digits();
        if !digits.is_empty() {
            self.moment.fields[position] = digits.parse().ok()?;
            self.moment.parts.ordinal |= self.one_of(&["st", "nd", "rd", "th"]).is_some();
            return Some(Field::Digits(digits.len()));
        }
        let mut name = self.run(u8::is_ascii_alphabetic);
        if name.eq_ignore_ascii_case("Sept") {
            self.moment.parts.sept = true;
            name = "Sep";
        }
        let month = position_of_name(&MONTH_NAMES, name)?;
        self.moment.fields[position] = month as u32 + 1;
        // `May` is both short and long.
        self.moment.parts.short_month |= name.len() < MONTH_NAMES[month].len();
        self.moment.parts.long_month |= name.len() > 3;
        Some(Field::Name)
    }

    fn time(&mut self, gap: &'static str) -> Option<()> {
        let hour: u8 = self.digits().parse().ok()?;
        self.one_of(&[":"])?;
        if hour > 23 || self.digits().len() != 2 {
            return None;
        }
        if self.one_of(&[":"]).is_some() {
            self.seconds()?;
        } else {
            self.moment.parts.no_seconds = true;
        }
        let half_day = self.after_blank(|scanner| scanner.one_of(&["AM", "PM"])).map(|(blank, _)| blank);
        let before_zone = self.rest;
        let zone = self.after_blank(Scanner::zone);
        let zone_text = &before_zone[..before_zone.len() - self.rest.len()];
        self.moment.parts.local_zone = zone_text.contains(|c| matches!(c, '1'..='9' | '/'));
        self.moment.layout.time = Some(Time { gap, half_day, zone });
        Some(())
    }

    fn seconds(&mut self) -> Option<()> {
        if self.digits().len() != 2 {
            return None;
        }
        self.moment.parts.seconds = true;
        let Some(mark) = self.one_of(&[".", ","]) else {
            self.moment.parts.no_fraction = true;
            return Some(());
        };
        let fraction = self.digits();
        self.moment.parts.comma_fraction = mark == ",";
        self.moment.parts.fraction_digits = fraction.len();
        self.moment.parts.nanoseconds = fraction.trim_end_matches('0').len() > 6;
        (1..=9).contains(&fraction.len()).then_some(())
    }

    /// The pattern of a zone.
    fn zone(&mut self) -> Option<&'static str> {
        if self.one_of(&["+", "-"]).is_some() {
            return match (self.digits().len(), self.one_of(&[":"])) {
                (2, None) => Some("X"),
                (4, None) => Some("XX"),
                (2, Some(_)) if self.digits().len() == 2 => Some("XXX"),
                _ => None,
            };
        }
        match self.run(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'/' | b'_')) {
            "Z" => Some("XXX"),
            "UTC" | "GMT" => Some("VV"),
            region if region.contains('/') => Some("VV"),
            word if matches!(word.len(), 3 | 4) && word.ends_with('T') => {
                self.moment.parts.zone_abbreviation = true;
                Some("z")
            }
            _ => None,
        }
    }
}

/// Where `word` is among `names`, in full or as its first three letters.
fn position_of_name(names: &[&str], word: &str) -> Option<usize> {
    names.iter().position(|name| name.eq_ignore_ascii_case(word) || name[..3].eq_ignore_ascii_case(word))
}
