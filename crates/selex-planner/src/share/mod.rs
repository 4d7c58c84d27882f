//! Computes a subplan once for all the operators that read it, where that is cheaper than once for each.
//!
//! A query is cut into *fragments*: the main plan, each shared subplan, and each [`SubqueryValue`].
//! An [`Operator::Shared`] is a leaf to every pass, so a fragment is optimized once however many others read it.
//!
//! - `find.rs` cuts out the subplans that occur twice, and `merge.rs` makes one of several aggregates over the same rows.
//! - `single_rows.rs` turns a side of a join that has one row into values.
//! - `fragments.rs` optimizes the fragments, and puts back those that `cost.rs` finds not worth sharing.
//!
//! A shared plan gives the columns that any reader needs, for the rows that any reader keeps. It may thus compute a cell that
//! no reader wants, and fail there. Each reader then runs its own copy, so sharing never adds an error.

mod cost;
mod find;
mod fragments;
mod merge;
mod single_rows;

use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use self::find::cut_repeated;
pub(crate) use self::fragments::{Mode, optimize_fragments};
pub(crate) use self::single_rows::single_rows_to_values;
use crate::{Attribute, Operator, Plan, SubqueryValue};

/// How one operator reads a shared plan.
#[derive(Clone, Default)]
pub struct Sharing {
    /// How many operators read the plan, if its rows can be freed after that many.
    pub readers: Option<usize>,
    /// The reader's own copy, for when the shared plan fails. It is for [`prepare_copy`](crate::prepare_copy).
    pub copy: Option<Plan>,
    /// Whether all readers must get the same rows, even where SQL leaves open which those are.
    pub needs_same_rows: bool,
}

impl Plan {
    /// A leaf that reads this plan, which must read nothing of the query around it. All clones of it share the rows.
    pub(crate) fn shared(self) -> Plan {
        if matches!(self.operator(), Operator::Shared { .. }) {
            return self;
        }
        let output = self.output().to_vec();
        Plan::new(Operator::Shared { id: fresh_id(), input: self, sharing: Sharing::default() }, output)
    }

    /// Like [`shared`](Self::shared), for readers that [need the same rows](Sharing::needs_same_rows).
    pub(crate) fn shared_with_same_rows(self) -> Plan {
        let shared = self.shared();
        let mut operator = shared.operator().clone();
        if let Operator::Shared { sharing, .. } = &mut operator {
            sharing.needs_same_rows = true;
        }
        Plan::new(operator, shared.output().to_vec())
    }

    /// This plan with its columns, in order, as `output`.
    pub(crate) fn renamed(self, output: Vec<Attribute>) -> Plan {
        let exprs = self.output().iter().map(Attribute::expr).collect();
        self.project(exprs, output)
    }
}

impl Operator {
    /// The other fragments that the operator itself reads.
    pub(crate) fn fragments(&self) -> Vec<Plan> {
        if let Operator::Shared { input, .. } = self {
            return vec![input.clone()];
        }
        self.values().iter().filter_map(SubqueryValue::of).map(|value| value.plan.clone()).collect()
    }
}

/// Ids ascend, so a shared plan reads only those with lower ones.
fn fresh_id() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
