//! Aggregates that keep every value, or every distinct one: lists, sets and the mode.

use foldhash::HashMap;
use selex_expr::order::RowKeys;
use selex_expr::prelude::*;
use selex_types::Collation;
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_WITHIN_GROUP_EXPRESSION};

use crate::cells::{Cell, Keeper, gather};
use crate::fold::{Fold, Rows, arrays};
use crate::pick::Extreme;
use crate::{declare, over, require_orderable, within_group_key};

pub(crate) fn register(r: &mut Registry) {
    declare(r, "collect_list", "An array of the values, in the order of their rows. NULLs need `RESPECT NULLS`.")
        .takes_null_treatment()
        .alias("array_agg")
        .example(over!("collect_list(x)", "(2), (NULL), (1), (2)"), "[2, 1, 2]")
        .generic([("value", ANY)], |b| {
            let (element, keeps_nulls) = (b.arg_type(0), respects_nulls(b, "collect_list"));
            let returns = DataType::array(element.clone(), keeps_nulls);
            Ok(List { element, keeps_nulls }.over(b, &*b.args, returns).nullable(false))
        });
    declare(r, "collect_set", "An array of the distinct values, in no promised order. A NULL needs `RESPECT NULLS`.")
        .takes_null_treatment()
        .example(over!("collect_set(x)", "(2), (NULL), (1), (2)"), "[1, 2]")
        .generic([("value", ANY)], |b| set(b, b.arg_type(0), false));
    declare(r, "collect_union", "An array of the distinct elements of all arrays, in no promised order.")
        .takes_null_treatment()
        .example(over!("collect_union(x)", "(array(1, 2)), (array(2, 3))"), "[1, 2, 3]")
        .generic([("array", ANY)], |b| match b.arg_type(0) {
            DataType::Array(array) => set(b, array.element.clone(), true),
            _ => Err(b.wrong_type(0, "ARRAY")),
        });
    declare(
        r,
        "mode",
        "The most frequent value. Of several it is any, or the least if `deterministic` is true. \
         `mode() WITHIN GROUP (ORDER BY x)` gives the first in that order.",
    )
    .takes_within_group()
    .example(over!("mode(x)", "(1), (2), (2)"), "2")
    .generic([("value", ANY.optional()), ("deterministic", BOOLEAN.exact().constant().optional())], mode);
}

/// Whether NULLs are kept, which Spark also says in the name of the column.
fn respects_nulls(b: &mut Binder<'_>, name: &str) -> bool {
    let respects = b.modifiers().ignore_nulls == Some(false);
    b.spell(&format!("{name}({{*}}){}", if respects { " RESPECT NULLS" } else { "" }));
    respects
}

fn set(b: &mut Binder<'_>, element: DataType, of_elements: bool) -> Result<Expr> {
    let is_collated = |part: &DataType| matches!(part, DataType::String(own) if *own != Collation::BINARY);
    if element.contains(&|part| matches!(part, DataType::Map(_)) || is_collated(part)) {
        bail!(DATATYPE_MISMATCH::UNSUPPORTED_INPUT_TYPE, "`{}` cannot hold maps or collated strings.", b.name());
    }
    let keeps_nulls = respects_nulls(b, b.name());
    let returns = DataType::array(element.clone(), keeps_nulls);
    Ok(Distinct { element, keeps_nulls, of_elements, result: Summary::Set }.over(b, &*b.args, returns).nullable(false))
}

fn mode(b: &mut Binder<'_>) -> Result<Expr> {
    // Spark's name for the column has the opposite direction.
    let (value, tie) = if b.args.is_empty() {
        let (key, descends, name) = within_group_key(b)?;
        b.spell_with(|_| format!("mode() WITHIN GROUP (ORDER BY {name}{})", if descends { "" } else { " DESC" }));
        (key, Some(if descends { Extreme::Greatest } else { Extreme::Least }))
    } else if !b.modifiers().within_group.is_empty() {
        bail!(INVALID_WITHIN_GROUP_EXPRESSION::WRONG_NUM_ORDERINGS, "Give `mode` a value or WITHIN GROUP, not both.");
    } else if b.args.len() == 2 && b.constant(1)?.as_bool() == Some(true) {
        b.spell("mode() WITHIN GROUP (ORDER BY {0} DESC)");
        (b.args[0].clone(), Some(Extreme::Least))
    } else {
        b.spell(if b.modifiers().distinct { "mode(DISTINCT {0})" } else { "mode({0})" });
        (b.args[0].clone(), None)
    };
    if tie.is_some() {
        require_orderable(b, &value)?;
    }
    let element = value.data_type().clone();
    let fold =
        Distinct { element: element.clone(), keeps_nulls: false, of_elements: false, result: Summary::Mode(tie) };
    Ok(fold.over(b, [value], element))
}

struct List {
    element: DataType,
    keeps_nulls: bool,
}

impl Fold for List {
    type State = Vec<Cell>;

    fn empty(&self) -> Vec<Cell> {
        Vec::new()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let rows = if self.keeps_nulls { rows } else { rows.without_nulls(args) };
        Keeper::of(&args[0], |keeper| rows.each(|cells, row| cells.push(keeper.keep(row))))
    }

    fn merge(&self, cells: &mut Vec<Cell>, later: &Vec<Cell>) -> Result<()> {
        cells.extend_from_slice(later);
        Ok(())
    }

    fn finish(&self, states: &[Vec<Cell>]) -> Result<ArrayRef> {
        let elements = gather(states.iter().flatten().map(Some), &self.element)?;
        arrays(states.iter().map(|cells| Some(cells.len())), elements)
    }

    fn held(cells: &Vec<Cell>) -> usize {
        cells.capacity() * size_of::<Cell>() + cells.len() * cells.first().map_or(0, |cell| cell.bytes as usize)
    }
}

/// Counts how often each value occurs.
struct Distinct {
    element: DataType,
    keeps_nulls: bool,
    /// Whether the values are the elements of the argument.
    of_elements: bool,
    result: Summary,
}

enum Summary {
    Set,
    /// The most frequent value, and which end of the order wins a tie.
    Mode(Option<Extreme>),
}

#[derive(Clone, Default)]
struct Tally {
    counts: HashMap<Box<[u8]>, (Cell, u64)>,
    bytes: usize,
}

impl Tally {
    fn add(&mut self, key: &[u8], times: u64, value: impl FnOnce() -> Cell) {
        if let Some((_, count)) = self.counts.get_mut(key) {
            *count += times;
        } else {
            self.counts.insert(key.into(), (value(), times));
            self.bytes += 2 * key.len() + 64;
        }
    }

    fn sorted(&self) -> impl Iterator<Item = Option<&Cell>> {
        let mut entries: Vec<_> = self.counts.iter().collect();
        entries.sort_unstable_by_key(|&(key, _)| key);
        entries.into_iter().map(|(_, (cell, _))| Some(cell))
    }

    fn most_frequent(&self, tie: Option<Extreme>, data_type: &DataType) -> Option<&Cell> {
        let slot = |key: &[u8]| tie.is_none().then(|| slot_in_spark(key, data_type, self.counts.len()));
        let best = self.counts.iter().min_by(|(a, (_, a_count)), (b, (_, b_count))| {
            b_count.cmp(a_count).then_with(|| slot(a).cmp(&slot(b)).then(tie.unwrap_or(Extreme::Least).rank(a, b)))
        });
        best.map(|(_, (cell, _))| cell)
    }
}

/// Spark breaks a tie by the order of its hash table. This is where that table first tries to put an integer.
fn slot_in_spark(key: &[u8], data_type: &DataType, entries: usize) -> u32 {
    if !data_type.is_integral() {
        return 0;
    }
    // After a marker, a key has the number with its sign bit flipped.
    let number = key[1..].iter().fold(0, |bits, &byte| bits << 8 | i128::from(byte)) - (1 << (8 * key.len() - 9));
    let java_hash = if *data_type == DataType::Long { number ^ number >> 32 } else { number } as i32;
    let slots = (entries * 10).div_ceil(7).next_power_of_two().max(64);
    selex_fn_math::murmur3(0, &java_hash.to_le_bytes()) % slots as u32
}

impl Fold for Distinct {
    type State = Tally;

    fn empty(&self) -> Tally {
        Tally::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let lists = self.of_elements.then(|| Lists::new(&args[0]));
        let values = without_negative_zeros(lists.as_ref().map_or(&args[0], |lists| &lists.elements));
        let (keys, skipped) =
            (RowKeys::of(&values, &self.element)?, values.logical_nulls().filter(|_| !self.keeps_nulls));
        Keeper::of(&values, |keeper| {
            rows.each(|tally, row| {
                let range = lists.as_ref().map_or(row..row + 1, |lists| lists.range(row));
                for at in range.filter(|&at| skipped.as_ref().is_none_or(|nulls| nulls.is_valid(at))) {
                    tally.add(keys.get(at), 1, || keeper.keep(at));
                }
            });
        })
    }

    fn merge(&self, tally: &mut Tally, later: &Tally) -> Result<()> {
        later.counts.iter().for_each(|(key, (cell, count))| tally.add(key, *count, || cell.clone()));
        Ok(())
    }

    fn finish(&self, states: &[Tally]) -> Result<ArrayRef> {
        match self.result {
            Summary::Mode(tie) => {
                gather(states.iter().map(|tally| tally.most_frequent(tie, &self.element)), &self.element)
            }
            Summary::Set => {
                let elements = gather(states.iter().flat_map(Tally::sorted), &self.element)?;
                arrays(states.iter().map(|tally| Some(tally.counts.len())), elements)
            }
        }
    }

    fn held(tally: &Tally) -> usize {
        tally.bytes
    }
}

/// The two zeros are one value, which shows as 0.0.
fn without_negative_zeros(values: &ArrayRef) -> ArrayRef {
    use arrow_array::types::{Float32Type, Float64Type};
    match (values.as_primitive_opt::<Float32Type>(), values.as_primitive_opt::<Float64Type>()) {
        (Some(floats), _) => Arc::new(floats.unary::<_, Float32Type>(|x| x + 0.0)),
        (_, Some(doubles)) => Arc::new(doubles.unary::<_, Float64Type>(|x| x + 0.0)),
        _ => values.clone(),
    }
}
