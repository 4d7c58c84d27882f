//! Aggregates that pick rows of the group: by position (`first`, `last`) or by a key (`min_by`, `max_by`).
//!
//! Keys are compared as normalized bytes, so any type with an order will do. For the best `k` rows, a group
//! collects up to `2k`, sorts them and keeps half. Most rows cost one comparison, with the worst of those that were kept.

use std::cmp::Ordering;
use std::slice;

use selex_expr::aggregate::Dependence;
use selex_expr::order::RowKeys;
use selex_expr::prelude::*;
use selex_types::condition::_LEGACY_ERROR_TEMP_1210;

use crate::cells::{Cell, Keeper, gather};
use crate::fold::{Fold, arrays, nulls, struct_type};
use crate::rows::Rows;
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

impl FirstOrLast {
    fn pick(&self, values: &ArrayRef, rows: Rows<'_, Self>) -> Result<()> {
        Keeper::of(values, rows.kept_bytes, |keeper| {
            rows.each(|cell, row| {
                if self.is_last || cell.is_none() {
                    keeper.replace(cell, row);
                }
            });
        })
    }
}

impl Fold for FirstOrLast {
    type State = Option<Cell>;

    fn empty(&self) -> Option<Cell> {
        None
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let rows = if self.ignores_nulls { rows.without_nulls(args) } else { rows };
        self.pick(&args[0], rows)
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

    /// A struct around the value, which is NULL for a group that has none.
    fn state_type(&self) -> Option<DataType> {
        Some(struct_type([self.value_type.clone()]))
    }

    fn export(&self, cells: &[Option<Cell>]) -> Result<ArrayRef> {
        Ok(layout::structure(vec![self.finish(cells)?], nulls(cells.iter().map(Option::is_some)), cells.len()))
    }

    fn import(&self, states: &ArrayRef, rows: Rows<'_, Self>) -> Result<()> {
        self.pick(states.as_struct().column(0), rows.without_nulls(slice::from_ref(states)))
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

    fn offer(&self, best: &mut Ranked, key: &[u8], keeper: &mut Keeper<'_>, row: usize) {
        if self.beats(key, best) {
            key.clone_into(&mut best.key);
            keeper.replace(&mut best.value, row);
        }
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
            return Keeper::of(&args[0], rows.kept_bytes, |keeper| {
                rows.each(|state, row| add(state, keys.get(row), keeper, row))
            });
        }
        let keys = RowKeys::of(&key[0], &self.key_type)?;
        Keeper::of(&args[0], rows.kept_bytes, |keeper| rows.each(|state, row| add(state, keys.get(row), keeper, row)))
    }
}

impl Fold for Best {
    type State = Ranked;

    fn empty(&self) -> Ranked {
        Ranked::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        self.each(args, rows, |best, key, keeper, row| self.offer(best, key, keeper, row))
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

    fn dependence(&self) -> Dependence {
        // A tie does not show if the values are their keys, and are equal only if they are the same.
        let is_plain =
            self.key_type == DataType::STRING || matches!(self.key_type, DataType::Binary | DataType::Boolean);
        if is_plain && !self.later_wins_tie { Dependence::None } else { Dependence::Order }
    }

    /// The value and its normalized key, which is NULL for a group that has none.
    fn state_type(&self) -> Option<DataType> {
        Some(struct_type([self.value_type.clone(), DataType::Binary]))
    }

    fn export(&self, states: &[Ranked]) -> Result<ArrayRef> {
        let keys = BytesBuilder::from_iter(states.iter().map(|best| &best.key[..]));
        let keys = keys.into_binaries(nulls(states.iter().map(|best| best.value.is_some())))?;
        Ok(layout::structure(vec![self.finish(states)?, keys], None, states.len()))
    }

    fn import(&self, states: &ArrayRef, rows: Rows<'_, Self>) -> Result<()> {
        let fields = states.as_struct().columns();
        let keys = Bytes::new(&fields[1]);
        let rows = rows.without_nulls(&fields[1..]);
        Keeper::of(&fields[0], rows.kept_bytes, |keeper| {
            rows.each(|best, row| self.offer(best, keys.get(row), keeper, row));
        })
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

/// The rows that may be among the best. Of equal keys, the earlier lies first.
#[derive(Clone, Default)]
struct Candidates {
    rows: Vec<Ranked>,
    /// Whether the first `count` rows are sorted, so that the last of them is the one to beat.
    is_full: bool,
}

impl Top {
    fn offer(&self, top: &mut Candidates, key: &[u8], value: impl FnOnce() -> Option<Cell>) {
        let wanted = self.best.wanted;
        if top.is_full && wanted.rank(key, &top.rows[self.count - 1].key).is_ge() {
            return;
        }
        top.rows.push(Ranked { key: key.to_vec(), value: value() });
        if top.rows.len() == 2 * self.count {
            top.rows.sort_by(|a, b| wanted.rank(&a.key, &b.key));
            top.rows.truncate(self.count);
            top.is_full = true;
        }
    }

    /// The values of the best rows, in order.
    fn winners<'a>(&self, top: &'a Candidates) -> impl Iterator<Item = Option<&'a Cell>> {
        let mut rows: Vec<&Ranked> = top.rows.iter().collect();
        rows.sort_by(|a, b| self.best.wanted.rank(&a.key, &b.key));
        rows.into_iter().take(self.count).map(|ranked| ranked.value.as_ref())
    }
}

impl Fold for Top {
    type State = Candidates;

    fn empty(&self) -> Candidates {
        Candidates::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        self.best.each(args, rows, |top, key, keeper, row| self.offer(top, key, || Some(keeper.keep(row))))
    }

    fn merge(&self, top: &mut Candidates, later: &Candidates) -> Result<()> {
        for ranked in &later.rows {
            self.offer(top, &ranked.key, || ranked.value.clone());
        }
        Ok(())
    }

    fn finish(&self, states: &[Candidates]) -> Result<ArrayRef> {
        let elements = gather(states.iter().flat_map(|top| self.winners(top)), &self.best.value_type)?;
        arrays(states.iter().map(|top| (!top.rows.is_empty()).then_some(top.rows.len().min(self.count))), elements)
    }

    fn heap_bytes(top: &Candidates) -> usize {
        top.rows.capacity() * size_of::<Ranked>() + top.rows.len() * top.rows.first().map_or(0, Best::heap_bytes)
    }
}
