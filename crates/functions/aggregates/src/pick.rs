//! Aggregates that pick rows of the group: by position (`first`, `last`) or by a key (`min_by`, `max_by`).
//!
//! Keys are compared as normalized bytes, so any type with an order will do. The best `k` rows are kept in a sorted
//! vector: most rows cost a binary search, and only one that enters the vector moves others.

use std::cmp::Ordering;

use selex_expr::order::RowKeys;
use selex_expr::prelude::*;
use selex_types::condition::_LEGACY_ERROR_TEMP_1210;

use crate::cells::{Cell, Keeper, gather};
use crate::fold::{Fold, Rows, arrays};
use crate::{constant_in, declare, over, require_orderable};

pub(crate) fn register(r: &mut Registry) {
    let params = || [("value", ANY), ("ignoreNulls", ANY.optional())];
    declare(r, "first", "The first value, or with `ignoreNulls` the first that is not NULL.")
        .takes_null_treatment()
        .alias("first_value")
        .example(over!("first(x, true)", "(NULL), (2), (3)"), "2")
        .generic(params(), |b| by_position(b, false));
    declare(r, "last", "The last value, or with `ignoreNulls` the last that is not NULL.")
        .takes_null_treatment()
        .alias("last_value")
        .example(over!("last(x)", "(1), (2), (3)"), "3")
        .generic(params(), |b| by_position(b, true));
    declare(r, "any_value", "Some value of the group. With `ignoreNulls` it is not NULL, if there is such a one.")
        .takes_null_treatment()
        .example(over!("any_value(x, true)", "(NULL), (2)"), "2")
        .generic(params(), |b| by_position(b, false));

    let params = || [("value", ANY), ("key", ANY), ("k", INT.constant().optional())];
    declare(r, "min_by", "The value of the row with the least `key`, or an array of those of the `k` least.")
        .example(over!("min_by(x, y)", "('a', 3), ('b', 1), ('c', 2)", "x, y"), "b")
        .generic(params(), |b| by_key(b, Extreme::Least));
    declare(r, "max_by", "The value of the row with the greatest `key`, or an array of those of the `k` greatest.")
        .example(over!("max_by(x, y, 2)", "('a', 3), ('b', 1), ('c', 2)", "x, y"), "[a, c]")
        .generic(params(), |b| by_key(b, Extreme::Greatest));
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extreme {
    Least,
    Greatest,
}

impl Extreme {
    /// `Less` if `a` is nearer to this extreme than `b`.
    pub(crate) fn rank(self, a: &[u8], b: &[u8]) -> Ordering {
        if self == Extreme::Least { a.cmp(b) } else { b.cmp(a) }
    }
}

/// `min` or `max` of any type that has an order.
pub(crate) fn pick_extreme(b: &Binder<'_>, wanted: Extreme) -> Expr {
    let own = b.arg_type(0);
    Best { wanted, later_wins_tie: false, key_type: own.clone(), value_type: own.clone() }.over(b, &*b.args, own)
}

fn by_position(b: &mut Binder<'_>, is_last: bool) -> Result<Expr> {
    let flag = match b.args.get(1).map(Expr::as_constant) {
        None => false,
        Some(Some(Value::Boolean(flag))) => flag,
        _ => bail!(_LEGACY_ERROR_TEMP_1210, "The second argument of `{}` must be true or false.", b.name()),
    };
    b.spell(if b.modifiers().distinct { "{name}(DISTINCT {0})" } else { "{name}({0})" });
    let ignores_nulls = b.modifiers().ignore_nulls.unwrap_or(flag);
    Ok(FirstOrLast { is_last, ignores_nulls, value_type: b.arg_type(0) }.over(b, &b.args[..1], b.arg_type(0)))
}

fn by_key(b: &Binder<'_>, wanted: Extreme) -> Result<Expr> {
    require_orderable(b, &b.args[1])?;
    let best = Best { wanted, later_wins_tie: true, key_type: b.arg_type(1), value_type: b.arg_type(0) };
    if b.args.len() == 2 {
        return Ok(best.over(b, &*b.args, b.arg_type(0)));
    }
    let count = constant_in(b, 2, "k", 1..=100_000)? as usize;
    Ok(Top { best, count }.over(b, &b.args[..2], DataType::array(b.arg_type(0), true)))
}

/// The first or the last row.
struct FirstOrLast {
    is_last: bool,
    ignores_nulls: bool,
    value_type: DataType,
}

impl Fold for FirstOrLast {
    type State = Option<Cell>;

    fn empty(&self) -> Option<Cell> {
        None
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let rows = if self.ignores_nulls { rows.without_nulls(args) } else { rows };
        Keeper::of(&args[0], |keeper| {
            rows.each(|cell, row| {
                if self.is_last || cell.is_none() {
                    keeper.replace(cell, row);
                }
            });
        })
    }

    fn merge(&self, cell: &mut Option<Cell>, later: &Option<Cell>) -> Result<()> {
        if later.is_some() && (self.is_last || cell.is_none()) {
            cell.clone_from(later);
        }
        Ok(())
    }

    fn finish(&self, cells: &[Option<Cell>]) -> Result<ArrayRef> {
        gather(cells.iter().map(Option::as_ref), &self.value_type)
    }

    fn heap_bytes(cell: &Option<Cell>) -> usize {
        cell.as_ref().map_or(0, |cell| cell.bytes as usize)
    }
}

/// The first argument of the row whose last argument is the extreme.
struct Best {
    wanted: Extreme,
    later_wins_tie: bool,
    key_type: DataType,
    value_type: DataType,
}

/// A row that was picked, with its normalized key. It has no value until the group has a row.
#[derive(Clone, Default)]
struct Ranked {
    key: Vec<u8>,
    value: Option<Cell>,
}

impl Best {
    fn beats(&self, key: &[u8], best: &Ranked) -> bool {
        let rank = self.wanted.rank(key, &best.key);
        best.value.is_none() || rank.is_lt() || (rank.is_eq() && self.later_wins_tie)
    }

    /// Calls `add` with the state and the key of each row that has a key.
    fn each<F: Fold>(
        &self,
        args: &[ArrayRef],
        rows: Rows<'_, F>,
        mut add: impl FnMut(&mut F::State, &[u8], &mut Keeper<'_>, usize),
    ) -> Result<()> {
        let key = &args[args.len() - 1..];
        let rows = rows.without_nulls(key);
        // These are their own keys.
        if self.key_type == DataType::STRING || self.key_type == DataType::Binary {
            let keys = Bytes::new(&key[0]);
            return Keeper::of(&args[0], |keeper| rows.each(|state, row| add(state, keys.get(row), keeper, row)));
        }
        let keys = RowKeys::of(&key[0], &self.key_type)?;
        Keeper::of(&args[0], |keeper| rows.each(|state, row| add(state, keys.get(row), keeper, row)))
    }
}

impl Fold for Best {
    type State = Ranked;

    fn empty(&self) -> Ranked {
        Ranked::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        self.each(args, rows, |best, key, keeper, row| {
            if self.beats(key, best) {
                key.clone_into(&mut best.key);
                keeper.replace(&mut best.value, row);
            }
        })
    }

    fn merge(&self, best: &mut Ranked, later: &Ranked) -> Result<()> {
        if later.value.is_some() && self.beats(&later.key, best) {
            best.clone_from(later);
        }
        Ok(())
    }

    fn finish(&self, states: &[Ranked]) -> Result<ArrayRef> {
        gather(states.iter().map(|best| best.value.as_ref()), &self.value_type)
    }

    fn heap_bytes(best: &Ranked) -> usize {
        best.key.capacity() + FirstOrLast::heap_bytes(&best.value)
    }
}

/// Like [`Best`], for several rows. Of equal keys, the earlier comes first.
struct Top {
    best: Best,
    count: usize,
}

impl Top {
    /// Puts a row into `top`, which is sorted, if it is among the best.
    fn offer(&self, top: &mut Vec<Ranked>, key: &[u8], value: impl FnOnce() -> Option<Cell>) {
        let place = top.partition_point(|other| self.best.wanted.rank(&other.key, key).is_le());
        if place < self.count {
            top.truncate(self.count - 1);
            top.insert(place, Ranked { key: key.to_vec(), value: value() });
        }
    }
}

impl Fold for Top {
    type State = Vec<Ranked>;

    fn empty(&self) -> Vec<Ranked> {
        Vec::new()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        self.best.each(args, rows, |top, key, keeper, row| self.offer(top, key, || Some(keeper.keep(row))))
    }

    fn merge(&self, top: &mut Vec<Ranked>, later: &Vec<Ranked>) -> Result<()> {
        for ranked in later {
            self.offer(top, &ranked.key, || ranked.value.clone());
        }
        Ok(())
    }

    fn finish(&self, states: &[Vec<Ranked>]) -> Result<ArrayRef> {
        let elements = gather(states.iter().flatten().map(|ranked| ranked.value.as_ref()), &self.best.value_type)?;
        arrays(states.iter().map(|top| (!top.is_empty()).then_some(top.len())), elements)
    }

    fn heap_bytes(top: &Vec<Ranked>) -> usize {
        top.len() * (size_of::<Ranked>() + top.first().map_or(0, Best::heap_bytes))
    }
}
