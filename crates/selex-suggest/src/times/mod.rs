//! Columns of dates and times. Each value gives its own pattern. A date of three numbers is tried in each order, and
//! the column takes the order that fits the most.

mod scan;
mod write;

use std::collections::{BTreeMap, BTreeSet};

use scan::{Form, Layout, Moment, Order, Parts};
use selex_types::Settings;
use write::Target;

use crate::examples::Examples;
use crate::proposal::{Check, Proposal, Reading, TextColumn};
use crate::sql;

/// A column with more patterns than this gets no expression.
const MAX_LAYOUTS: usize = 8;
/// Spark reads a two-digit year as 20yy. From this one on, 19yy is as likely.
const FIRST_DOUBTFUL_YEAR: u32 = 40;

#[derive(Default)]
pub(crate) struct Times {
    /// The values that fit in any order.
    count: u64,
    /// It stops growing once it has more than [`MAX_LAYOUTS`].
    layouts: BTreeMap<Layout, Parts>,
    /// An entry for each of [`Order::ALL`].
    orders: [Fit; 3],
    /// The values that are different dates in different orders.
    ambiguous: Examples,
    /// The separators of the dates whose day and month could be swapped.
    open_separators: BTreeSet<&'static str>,
    /// The separators of the dates that have a day over 12.
    settled_separators: BTreeSet<&'static str>,
}

/// How the values fit one order.
#[derive(Clone, Copy, Default)]
struct Fit {
    count: u64,
    /// The least and the greatest year of two digits.
    short_years: Option<(u32, u32)>,
}

impl Fit {
    fn add_short_years(&mut self, (least, greatest): (u32, u32)) {
        let (low, high) = self.short_years.unwrap_or((least, greatest));
        self.short_years = Some((low.min(least), high.max(greatest)));
    }

    fn last_short_year(self) -> Option<u32> {
        self.short_years.map(|(_, greatest)| greatest)
    }

    fn span_of_short_years(self) -> u32 {
        self.short_years.map_or(0, |(least, greatest)| greatest - least)
    }
}

impl Times {
    /// Takes in a value, and says whether it is a date or a time.
    pub(crate) fn add(&mut self, value: &str) -> bool {
        let Some(moment) = Moment::scan(value) else { return false };
        let dates = Order::ALL.map(|order| moment.date(order));
        let Some(first) = dates.iter().flatten().next() else { return false };
        self.count += 1;
        self.add_layout(moment.layout, moment.parts);
        let has_short_year = moment.layout.date.is_some_and(|date| date.has_short_year);
        for (fit, date) in self.orders.iter_mut().zip(dates) {
            let Some([year, ..]) = date else { continue };
            fit.count += 1;
            if has_short_year {
                fit.add_short_years((year, year));
            }
        }
        if dates.iter().flatten().any(|date| date != first) {
            self.ambiguous.add(value);
        }
        if let Some(date) = moment.layout.date {
            let [day_first, month_first, _] = dates;
            if day_first.is_some() != month_first.is_some() {
                self.settled_separators.insert(date.gaps[0]);
            } else if day_first != month_first {
                self.open_separators.insert(date.gaps[0]);
            }
        }
        true
    }

    fn add_layout(&mut self, layout: Layout, parts: Parts) {
        if self.layouts.len() <= MAX_LAYOUTS {
            self.layouts.entry(layout).or_default().merge(parts);
        }
    }

    pub(crate) fn merge(&mut self, other: Times) {
        self.count += other.count;
        for (layout, parts) in other.layouts {
            self.add_layout(layout, parts);
        }
        for (fit, more) in self.orders.iter_mut().zip(other.orders) {
            fit.count += more.count;
            if let Some(years) = more.short_years {
                fit.add_short_years(years);
            }
        }
        self.ambiguous.merge(&other.ambiguous);
        self.open_separators.extend(other.open_separators);
        self.settled_separators.extend(other.settled_separators);
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn propose(&self, column: &TextColumn, settings: &Settings) -> Proposal {
        let mut proposal = Proposal::default();
        let Some(target) = self.target(&mut proposal) else { return proposal };
        let orders = self.likely_orders(&mut proposal);
        let has_points = self.layouts.keys().filter_map(|layout| layout.date).any(|date| date.gaps[0] == ".");
        if has_points && column.is_named(&["version"]) && !column.is_named(&["date"]) {
            proposal.doubts.push("By its name it holds versions, and not dates.".to_owned());
        }
        let last_short_year = orders.iter().filter_map(|&order| self.fit(order).last_short_year()).max();
        let is_century_doubtful = last_short_year.is_some_and(|year| year >= FIRST_DOUBTFUL_YEAR);
        if let Some(year) = last_short_year.filter(|_| is_century_doubtful) {
            proposal.doubts.push(format!("Its century is ambiguous: the year {year} may be 19{year} or 20{year}."));
        } else if last_short_year.is_some() {
            proposal.remarks.push("Years of two digits are read as 2000 and later.".to_owned());
        }

        for order in orders {
            let mut reading = self.reading(column, order, target);
            if target == Target::TimeOfDay && !settings.time_type {
                proposal.doubts.push("The type TIME needs spark.sql.timeType.enabled=true.".to_owned());
                reading.check =
                    Check::StandIn(write::parse(column.input, &self.layouts, order, Target::Instant, false));
            }
            if is_century_doubtful {
                proposal.readings.push(with_earlier_century(self.reading(column, order, target)));
                reading.meaning += ", from 2000 to 2099";
            }
            proposal.readings.push(reading);
        }
        proposal
    }

    fn fit(&self, order: Order) -> Fit {
        self.orders[order as usize]
    }

    /// The one type for all values, if there is one.
    fn target(&self, proposal: &mut Proposal) -> Option<Target> {
        let layouts = || self.layouts.keys();
        let has_zone = |layout: &Layout| layout.time.is_some_and(|time| time.zone.is_some());
        let lacks_date = |layout: &Layout| layout.date.is_none();
        if self.layouts.len() > MAX_LAYOUTS {
            proposal.doubts.push(format!("Its dates and times have more than {MAX_LAYOUTS} patterns."));
            return None;
        }
        if self.layouts.values().any(|parts| parts.nanoseconds) {
            proposal.doubts.push("Its seconds have more than the six decimals that a timestamp keeps.".to_owned());
        }
        if self.layouts.values().any(|parts| parts.zone_abbreviation) {
            proposal
                .doubts
                .push("The abbreviation of a zone is ambiguous: CST is used in both America and China.".to_owned());
        }
        if layouts().any(lacks_date) {
            if layouts().all(lacks_date) && !layouts().any(has_zone) {
                return Some(Target::TimeOfDay);
            }
            proposal.doubts.push("It has times without a date, beside dates or with zones.".to_owned());
            return None;
        }
        if layouts().any(has_zone) {
            if !layouts().all(has_zone) {
                proposal.doubts.push("Only some values have a zone. The others would take the session's.".to_owned());
            }
            if self.layouts.values().any(|parts| parts.local_zone) {
                proposal.remarks.push("A timestamp keeps the instant, and drops the zone.".to_owned());
            }
            return Some(Target::Instant);
        }
        Some(if layouts().any(|layout| layout.time.is_some()) { Target::WallClock } else { Target::Date })
    }

    /// The one order that the values settle, or else those that the user must choose from.
    fn likely_orders(&self, proposal: &mut Proposal) -> Vec<Order> {
        let numeric_dates =
            || self.layouts.keys().filter_map(|layout| layout.date).filter(|date| date.form == Form::Numbers);
        let most = self.orders.iter().map(|fit| fit.count).max().unwrap_or(0);
        if most < self.count {
            proposal.doubts.push("Its dates do not agree on the order of the day and the month.".to_owned());
            return vec![Order::Day, Order::Month];
        }
        let mut orders: Vec<Order> = Order::ALL.into_iter().filter(|&order| self.fit(order).count == most).collect();
        if self.ambiguous.is_empty() {
            orders.truncate(1);
        }
        if orders.len() > 1 && orders.contains(&Order::Year) {
            // A short year rarely comes first, but between dashes or where the first field varies less than the last.
            let has_dashes = numeric_dates().any(|date| date.gaps[0] == "-");
            let varies_less = self.fit(Order::Year).span_of_short_years() < self.fit(orders[0]).span_of_short_years();
            if !has_dashes && !varies_less {
                orders.retain(|&order| order != Order::Year);
                proposal.remarks.push("The year is taken to come last, though it could come first.".to_owned());
            }
        }
        if orders == [Order::Day, Order::Month] && numeric_dates().all(|date| date.gaps[0].starts_with('.')) {
            proposal
                .remarks
                .push("No day is over 12, but dates with points have the day first, and not the month.".to_owned());
            orders.truncate(1);
        }
        if orders.len() > 1 {
            proposal.doubts.push(format!("The order of the day, month and year is ambiguous in {}.", self.ambiguous));
        } else if let Some(separator) = self.unsettled_separator(orders[0]) {
            let separator = sql::string(separator);
            proposal.doubts.push(format!("The order of the day and month is ambiguous in its dates with {separator}."));
        }
        orders
    }

    /// A separator whose dates need not share the `order` of the others: `3/13/2024` says nothing of `05.04.2024`.
    fn unsettled_separator(&self, order: Order) -> Option<&'static str> {
        if order == Order::Year {
            return None;
        }
        let is_usual = |separator: &str| order == Order::Day && separator.starts_with('.');
        self.open_separators.difference(&self.settled_separators).copied().find(|separator| !is_usual(separator))
    }

    fn reading(&self, column: &TextColumn, order: Order, target: Target) -> Reading {
        let mut meaning = match target {
            Target::Date => "dates",
            Target::Instant | Target::WallClock => "timestamps",
            Target::TimeOfDay => "times of day",
        }
        .to_owned();
        if self.layouts.keys().any(|layout| layout.date.is_some_and(|date| date.form == Form::Numbers)) {
            meaning += match order {
                Order::Day => " with the day first",
                Order::Month => " with the month first",
                Order::Year => " with the year first",
            };
        }
        let fitting = self.fit(order).count;
        // A cast takes `2024` or `2024-03-05 or later` for a date, so it is only for columns that have no such values.
        if fitting == column.values && self.layouts.iter().all(|(layout, parts)| write::is_iso(layout, parts)) {
            return Reading::cast(meaning, column.input, target.type_name(), fitting);
        }
        let parse = |is_strict| write::parse(column.input, &self.layouts, order, target, is_strict);
        Reading::new(meaning, parse(true), parse(false), fitting)
    }
}

/// `reading` with its doubtful years moved back by a century.
fn with_earlier_century(mut reading: Reading) -> Reading {
    reading.meaning += &format!(", from 19{FIRST_DOUBTFUL_YEAR} to 20{}", FIRST_DOUBTFUL_YEAR - 1);
    reading.map(|date| format!("{date} - make_ym_interval(if(year({date}) < 20{FIRST_DOUBTFUL_YEAR}, 0, 100))"))
}
