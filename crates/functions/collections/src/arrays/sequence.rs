//! `sequence`: evenly spaced integers, dates or timestamps.

use selex_expr::order::Ordered;
use selex_expr::prelude::*;
use selex_text::calendar::MICROS_PER_DAY;
use selex_text::zone::Zone;
use selex_types::coercion::{common_type, is_datetime};
use selex_types::condition::{DATATYPE_MISMATCH, DATETIME_OVERFLOW, INVALID_PARAMETER_VALUE};

use crate::checks::different_types;
use crate::lists::check_length;

const WRONG_DIRECTION: Fault = Fault::new(
    INVALID_PARAMETER_VALUE::STEP,
    "The step of this sequence does not lead from {0} to {1}. Check its sign.",
);
const LESS_THAN_A_DAY: Fault =
    Fault::new(INVALID_PARAMETER_VALUE::STEP, "A sequence of dates needs a step of at least a day, not {2}.");
const OVERFLOW: Fault = Fault::new(DATETIME_OVERFLOW, "The sequence from {0} to {1} passes the range of timestamps.");

pub(super) fn register(r: &mut Registry) {
    r.function(
        "sequence",
        "The values from `start` to `stop`, `step` apart. The default step is 1, or a day, up or down.",
    )
    .example("sequence(1, 7, 3)", "[1, 4, 7]")
    .example("sequence(DATE'2024-01-31', DATE'2024-03-01', INTERVAL 1 MONTH)", "[2024-01-31, 2024-02-29]")
    .generic([("start", ANY), ("stop", ANY), ("step", ANY.optional())], bind);
}

fn bind(b: &mut Binder<'_>) -> Result<Expr> {
    let is_interval =
        |step: &Expr| step.data_type().is_ansi_interval() || *step.data_type() == DataType::CalendarInterval;
    let has_interval = b.args.get(2).is_some_and(is_interval);
    let unified = b.args.len() - usize::from(has_interval);
    let types: Vec<&DataType> = b.args[..unified].iter().map(Expr::data_type).collect();
    let fits =
        |common: &DataType| if is_datetime(common) { unified == 2 } else { common.is_integral() && !has_interval };
    let Some(element) = common_type(&types, b.settings()).filter(fits) else {
        let expected = "integers, or two dates or timestamps and an interval";
        return Err(different_types(b, DATATYPE_MISMATCH::SEQUENCE_WRONG_INPUT_TYPES, expected));
    };
    b.unify(..unified)?;
    let zone = match element {
        DataType::TimestampNtz => Zone::UTC,
        _ => Zone::of(b.settings())?,
    };
    Ok(b.apply(DataType::array(element, false), columns(move |call| sequences(call, zone))))
}

fn sequences(call: &mut Call<'_>, zone: Zone) -> Result<ArrayRef> {
    let widened = |position: usize| -> Result<Vec<i128>> {
        let array = call.flat(position)?;
        Ok(match_native!(array, T => widen::<T>(&array), _ => Vec::new()))
    };
    let args: Vec<Vec<i128>> = (0..call.args.len()).map(widened).collect::<Result<_>>()?;
    let element = call.arg_type(0);
    let mut values = Vec::new();
    let mut offsets = vec![0];
    for row in 0..call.rows {
        if call.is_live(row) {
            let start = args[0][row] as i64;
            let stop = args[1][row] as i64;
            let direction = if start <= stop { 1 } else { -1 };
            let step = args.get(2).map(|steps| steps[row]);
            if element.is_integral() {
                let step = step.map_or(direction.into(), |step| step as i64);
                Sequence { call, row, values: &mut values }.count(start, stop, step)?;
            } else {
                let one_day = Interval { days: direction, ..Interval::default() };
                let step = step.map_or(one_day, |step| interval(step, call.arg_type(2)));
                Sequence { call, row, values: &mut values }.walk(start, stop, step, zone)?;
            }
        }
        offsets.push(values.len() as i32);
    }
    let elements = match_native!(call.args[0].array, T => {
        layout::primitive(values.into_iter().map(|value| value as T).collect::<Vec<T>>(), None)
    }, _ => return Err(Error::internal("a sequence of other than numbers")));
    Ok(layout::list(OffsetBuffer::new(offsets.into()), elements, call.nulls()))
}

fn widen<T: Ordered>(integers: &ArrayRef) -> Vec<i128> {
    layout::values::<T>(integers).iter().map(|value| value.key().into()).collect()
}

/// Whole days of a day-time interval count as days on the calendar.
fn interval(step: i128, data_type: &DataType) -> Interval {
    match (data_type, step as i64) {
        (DataType::CalendarInterval, _) => Interval::unpack(step),
        (DataType::YearMonthInterval(..), months) => Interval { months: months as i32, ..Interval::default() },
        (_, micros) => Interval { months: 0, days: (micros / MICROS_PER_DAY) as i32, micros: micros % MICROS_PER_DAY },
    }
}

/// Appends the sequence of one row.
struct Sequence<'a, 'c> {
    call: &'a mut Call<'c>,
    row: usize,
    values: &'a mut Vec<i64>,
}

impl Sequence<'_, '_> {
    /// Appends values that are a fixed `step` apart.
    fn count(&mut self, start: i64, stop: i64, step: i64) -> Result<()> {
        if let Some(length) = self.length(start, stop, step.into())? {
            self.values.extend((0..length as i64).map(|index| start.wrapping_add(index.wrapping_mul(step))));
        }
        Ok(())
    }

    /// Appends dates or timestamps by the calendar.
    ///
    /// Each value is `start` plus a multiple of `step`, so the 31st comes back after a short month.
    fn walk(&mut self, start: i64, stop: i64, step: Interval, zone: Zone) -> Result<()> {
        let is_date = *self.call.arg_type(0) == DataType::Date;
        match step {
            Interval { months: 0, days: 0, .. } if is_date => return self.fail(&LESS_THAN_A_DAY),
            Interval { months: 0, days: 0, micros } => return self.count(start, stop, micros),
            Interval { months: 0, days, micros: 0 } if is_date => return self.count(start, stop, days.into()),
            _ => {}
        }
        let instant = |value: i64| if is_date { zone.start_of_day(value as i32) } else { Some(value) };
        let Some((start, stop)) = instant(start).zip(instant(stop)) else { return self.fail(&OVERFLOW) };
        let days = 28 * i128::from(step.months) + i128::from(step.days);
        let shortest_step = days * i128::from(MICROS_PER_DAY) + i128::from(step.micros);
        if self.length(start, stop, shortest_step)?.is_none() {
            return Ok(());
        }
        let nth = |n: i32| {
            let months = step.months.checked_mul(n)?;
            let days = step.days.checked_mul(n)?;
            zone.add_interval(start, months, days, step.micros.checked_mul(n.into())?)
        };
        for n in 0.. {
            let Some(next) = nth(n) else { return self.fail(&OVERFLOW) };
            let is_past_stop = if shortest_step > 0 { next > stop } else { next < stop };
            if is_past_stop {
                break;
            }
            self.values.push(if is_date { zone.date_of(next).into() } else { next });
            layout::check_weight(self.values.len())?;
        }
        Ok(())
    }

    /// How many steps fit from `start` to `stop`, with both ends. It is `None` if the row fails.
    fn length(&mut self, start: i64, stop: i64, step: i128) -> Result<Option<usize>> {
        let distance = i128::from(stop) - i128::from(start);
        if distance != 0 && distance.signum() != step.signum() {
            self.call.fail(self.row, &WRONG_DIRECTION);
            return Ok(None);
        }
        let length = 1 + distance.checked_div(step).unwrap_or(0) as u128;
        Ok(check_length(self.call, self.row, length, self.values.len())?.then_some(length as usize))
    }

    fn fail(&mut self, fault: &Fault) -> Result<()> {
        self.call.fail(self.row, fault);
        Ok(())
    }
}
