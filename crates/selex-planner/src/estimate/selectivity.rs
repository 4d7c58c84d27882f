//! The share of rows that meet a condition.

use selex_expr::{Builtin, Expr};
use selex_types::{DataType, Value, with_stack};

use super::Estimator;
use super::sample::number;
use crate::{Plan, RequiredColumns};

/// What is assumed of a test that the statistics say nothing about.
const UNKNOWN_EQUALITY: f64 = 0.05;
const UNKNOWN_INEQUALITY: f64 = 0.4;
const UNKNOWN_NULLS: f64 = 0.05;
const UNKNOWN_TEST: f64 = 0.2;

/// The part of a value's range that some comparisons leave, from 0 to 1.
struct Window<'a> {
    value: &'a Expr,
    low: f64,
    high: f64,
}

impl Estimator {
    /// The share of the rows of `inputs` that meet all of `tests`.
    pub(super) fn selectivity(&self, tests: &[Expr], inputs: &[&Plan]) -> f64 {
        let mut share = 1.0;
        // The two ends of a BETWEEN are not independent.
        let mut windows: Vec<Window<'_>> = Vec::new();
        for test in tests {
            let Some(window) = self.window(test, inputs) else {
                share *= with_stack(|| self.share_meeting(test, inputs)).clamp(0.0, 1.0);
                continue;
            };
            match windows.iter_mut().find(|known| known.value == window.value) {
                Some(known) => {
                    known.low = known.low.max(window.low);
                    known.high = known.high.min(window.high);
                }
                None => windows.push(window),
            }
        }
        for window in windows {
            share *= (window.high - window.low).max(self.share_of_one_value(window.value, inputs).min(0.01));
        }
        share
    }

    fn share_meeting(&self, test: &Expr, inputs: &[&Plan]) -> f64 {
        let share = |part: &Expr| self.selectivity(&part.conjuncts(), inputs);
        let null_share = |value: &Expr| self.expr(value, inputs).null_share.unwrap_or(UNKNOWN_NULLS);
        if let Some(constant) = test.as_constant() {
            return f64::from(constant.as_bool() == Some(true));
        }
        let builtin = test.as_application().and_then(|call| call.function.properties.builtin);
        match (builtin, test.children()) {
            (Some(Builtin::Or), _) => {
                let missed: f64 = test.operands(Builtin::Or).iter().map(|branch| 1.0 - share(branch)).product();
                1.0 - missed
            }
            (Some(Builtin::Not), [negated]) => 1.0 - share(negated),
            (Some(Builtin::IsNull), [value]) => null_share(value).max(UNKNOWN_NULLS),
            (Some(Builtin::IsNotNull), [value]) => 1.0 - null_share(value),
            (Some(Builtin::Equal | Builtin::NullSafeEqual), [a, b]) => {
                self.share_of_one_value(a, inputs).min(self.share_of_one_value(b, inputs))
            }
            (Some(Builtin::In), [value, list @ ..]) => {
                // The binder makes one array of a list of constants.
                let items = match list {
                    [list] if let Some(Value::Array(items)) = list.as_constant() => items.len(),
                    _ => list.len(),
                };
                items.max(1) as f64 * self.share_of_one_value(value, inputs)
            }
            (Some(Builtin::Less | Builtin::LessOrEqual | Builtin::Greater | Builtin::GreaterOrEqual), _) => {
                UNKNOWN_INEQUALITY
            }
            _ if test.as_column().is_some() => 0.5,
            _ => UNKNOWN_TEST,
        }
    }

    /// The share of rows in which `expr` has any one of its values.
    fn share_of_one_value(&self, expr: &Expr, inputs: &[&Plan]) -> f64 {
        if RequiredColumns::of([expr]).ids().is_empty() {
            return 1.0;
        }
        self.expr(expr, inputs).distinct.map_or(UNKNOWN_EQUALITY, f64::recip)
    }

    /// What `test` leaves, if it compares a constant with a value whose range is known.
    fn window<'a>(&self, test: &'a Expr, inputs: &[&Plan]) -> Option<Window<'a>> {
        let call = test.as_application()?;
        let (lower, upper, is_strict) = match (call.function.properties.builtin?, &call.args[..]) {
            (Builtin::Less, [a, b]) | (Builtin::Greater, [b, a]) => (a, b, true),
            (Builtin::LessOrEqual, [a, b]) | (Builtin::GreaterOrEqual, [b, a]) => (a, b, false),
            _ => return None,
        };
        let is_upper_bound = upper.is_foldable();
        let (value, bound) = if is_upper_bound { (lower, upper) } else { (upper, lower) };
        let mut bound = number(&bound.as_constant()?)?;
        let (least, mut greatest) = self.expr(value, inputs).range?.into_inner();
        // A whole number stands for the stretch from itself to the next.
        if value.data_type().is_integral() || *value.data_type() == DataType::Date {
            greatest += 1.0;
            if is_upper_bound != is_strict {
                bound += 1.0;
            }
        }
        let place = ((bound - least) / (greatest - least)).clamp(0.0, 1.0);
        if place.is_nan() {
            return None;
        }
        Some(if is_upper_bound {
            Window { value, low: 0.0, high: place }
        } else {
            Window { value, low: place, high: 1.0 }
        })
    }
}
