//! Predicates at a join: they may make it a join of a cheaper kind, and each side gets those that it can test.
//!
//! | Kind | From above, the left side gets | Of the join's own conditions | A predicate above makes it |
//! |---|---|---|---|
//! | Inner | See `inner_joins.rs` | | |
//! | Semi | Those that read only it | Each side gets its own | |
//! | Left | Likewise | The right side gets its own | Inner, if it rejects a missing right row |
//! | Mark | Likewise | Likewise | Semi or anti, if it tests the mark |
//! | Anti, single | Likewise | Likewise | |
//! | Full | None | None move | Left or inner, if it rejects a missing row |

use foldhash::HashSet;
use selex_expr::{Builtin, ColumnId, Expr};
use selex_types::Result;

use super::predicate::{Predicate, note_passing};
use super::{Pushdown, disjunctions, distinct_tests, inference, nulls};
use crate::optimizer::transform::{column_ids, filling_in};
use crate::{Attribute, Join, JoinKind, Operator, Plan};

impl Pushdown<'_> {
    /// The rows of `join` that meet the predicates from `above`, with the columns `output`.
    pub(super) fn join(&mut self, mut join: Join, output: &[Attribute], mut above: Vec<Predicate>) -> Result<Plan> {
        self.drop_rejected_padding(&mut join, &above)?;
        if join.kind == JoinKind::Inner {
            return self.inner_joins(join, output, above);
        }
        if let JoinKind::Mark(mark) = join.kind
            && let Some(position) = above.iter().position(|predicate| tested_mark(&predicate.expr, mark).is_some())
        {
            let is_matched = tested_mark(&above.remove(position).expr, mark) == Some(true);
            let kind = if is_matched { JoinKind::Semi } else { JoinKind::Anti };
            let left_columns = join.left.output().to_vec();
            let filtering = Plan::new(Operator::Join(Join { kind, ..join }), left_columns);
            return self.push(&filling_in(filtering, output, |_| Expr::literal(is_matched)), above);
        }

        let mut own = Vec::new();
        for condition in &join.conditions {
            own.extend(self.split(condition)?);
        }
        let mut on_left = Vec::new();
        let mut on_right = Vec::new();
        if join.kind != JoinKind::Full {
            let left = column_ids(&join.left);
            let right = column_ids(&join.right);
            on_left = self.take_for_side(&mut above, &left)?;
            on_left.extend(take_own(&mut nulls::implied_guards(&above, self.env)?, &left));
            let left_keys = join.keys.iter().map(|key| &key.left);
            note_passing(&mut on_left, || left_keys.chain(&join.conditions).any(Expr::can_fail));

            // These hold for a pair of rows that matches and is still in the result.
            let known = [&own[..], &on_left].concat();
            let table_of = |column| if left.contains(&column) { Some(&join.left) } else { Some(&join.right) };
            let mut implied = inference::infer(&known, &join.keys, table_of, self.env)?;
            implied.extend(nulls::guards_for_join(&own, table_of, self.env)?);

            on_right = self.take_for_side(&mut own, &right)?;
            on_right.extend(take_own(&mut implied, &right));
            if join.kind == JoinKind::Semi {
                on_left.extend(self.take_for_side(&mut own, &left)?);
                on_left.extend(take_own(&mut implied, &left));
            }
        }
        join.left = self.push_into_side(&join.left, on_left)?;
        join.right = self.push_into_side(&join.right, on_right)?;
        join.conditions = distinct_tests(own);
        self.filtered(Plan::new(Operator::Join(join), output.to_vec()), above)
    }

    /// Predicates that come from different clauses have no order that a job could rely on, so those that can fail go last.
    pub(super) fn push_into_side(&mut self, side: &Plan, mut predicates: Vec<Predicate>) -> Result<Plan> {
        predicates.sort_by_cached_key(|predicate| predicate.expr.can_fail());
        self.push(side, predicates)
    }

    /// Takes out those of `predicates` that a side with these `columns` can test, and adds what the others imply for it.
    fn take_for_side(&self, predicates: &mut Vec<Predicate>, columns: &HashSet<ColumnId>) -> Result<Vec<Predicate>> {
        let mut taken = take_own(predicates, columns);
        for predicate in predicates {
            taken.extend(disjunctions::implied_for(predicate, |column| columns.contains(column), self.env)?);
        }
        Ok(taken)
    }

    /// Makes an outer join stop padding a side with NULLs, if one of the predicates `above` drops such rows.
    fn drop_rejected_padding(&self, join: &mut Join, above: &[Predicate]) -> Result<()> {
        let is_rejected = |side: &Plan| -> Result<bool> {
            let padded = column_ids(side);
            for predicate in above {
                if nulls::rejects_padding(predicate, &padded, self.env)? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        if join.kind == JoinKind::Full {
            if is_rejected(&join.left)? {
                join.kind = JoinKind::Left;
            } else if is_rejected(&join.right)? {
                join.kind = JoinKind::Left;
                std::mem::swap(&mut join.left, &mut join.right);
                for key in &mut join.keys {
                    std::mem::swap(&mut key.left, &mut key.right);
                }
            }
        }
        if join.kind == JoinKind::Left && is_rejected(&join.right)? {
            join.kind = JoinKind::Inner;
        }
        Ok(())
    }
}

fn take_own(predicates: &mut Vec<Predicate>, columns: &HashSet<ColumnId>) -> Vec<Predicate> {
    let is_own =
        |predicate: &mut Predicate| !predicate.is_volatile() && predicate.reads_only(|id| columns.contains(id));
    predicates.extract_if(.., is_own).collect()
}

/// The value that `condition` asks of the column `mark`, if it is that column or its negation.
fn tested_mark(condition: &Expr, mark: ColumnId) -> Option<bool> {
    match condition.as_call_of(Builtin::Not) {
        Some(negation) if negation.args[0].as_column() == Some(mark) => Some(false),
        None if condition.as_column() == Some(mark) => Some(true),
        _ => None,
    }
}
