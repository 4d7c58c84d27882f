//! Cuts out the subplans that a query has more than once: common tables, views, frames, and text that is repeated.
//!
//! One walk counts the uses of each fingerprint, and a second puts a leaf in place of the largest subplans that have several.
//! Neither goes below a repeated subplan twice, so a table that is used twice at each level takes linear time.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use selex_expr::Environment;
use selex_types::{Result, with_stack};

use super::merge::{Member, merge};
use crate::subplans::Subplans;
use crate::{Join, JoinKind, Operator, Plan};

/// `plan` with a shared leaf for each repeated subplan. Each fragment, the main one too, goes through `lower`.
///
/// Without rewrites, only those that could give other rows in a second run are shared.
pub(crate) fn cut_repeated(plan: &Plan, env: &Environment<'_>, lower: &dyn Fn(&Plan) -> Result<Plan>) -> Result<Plan> {
    if !has_repeated_leaf(plan) {
        return lower(plan);
    }
    let mut cutter = Cutter {
        env,
        lower,
        subplans: Subplans::default(),
        uses: HashMap::default(),
        groups: HashMap::default(),
        group_of: HashMap::default(),
        leaves: HashMap::default(),
        done: HashMap::default(),
    };
    cutter.count(plan)?;
    lower(&cutter.rewrite(plan)?)
}

/// Whether two leaves of `plan` read the same table. If not, no subplan is repeated, and none needs a fingerprint.
fn has_repeated_leaf(plan: &Plan) -> bool {
    let mut seen = HashSet::default();
    let mut waiting = vec![plan.clone()];
    while let Some(plan) = waiting.pop() {
        let table = match plan.operator() {
            Operator::Scan { source, .. } => Some(Arc::as_ptr(source).cast::<()>() as usize),
            Operator::Memory { table, .. } => Some(Arc::as_ptr(table) as usize),
            Operator::Range { end, .. } => Some(*end as usize),
            Operator::Shared { id, .. } => Some(*id),
            Operator::OneRow => Some(plan.address()),
            _ => None,
        };
        if table.is_some_and(|table| !seen.insert(table)) {
            return true;
        }
        waiting.extend(plan.operator().inputs().into_iter().cloned());
        if plan.has_subquery() {
            waiting.extend(plan.operator().subqueries());
        }
    }
    false
}

/// Subplans go by their fingerprints.
struct Cutter<'a> {
    env: &'a Environment<'a>,
    lower: &'a dyn Fn(&Plan) -> Result<Plan>,
    subplans: Subplans,
    uses: HashMap<u64, usize>,
    /// The different aggregates with no keys over each input.
    groups: HashMap<u64, Vec<Member>>,
    /// The input of each of those aggregates.
    group_of: HashMap<u64, u64>,
    /// What takes the place of each subplan that has been cut out.
    leaves: HashMap<u64, Plan>,
    /// What became of each operator, by its address.
    done: HashMap<usize, Plan>,
}

impl Cutter<'_> {
    fn count(&mut self, plan: &Plan) -> Result<()> {
        let fingerprint = self.subplans.summary(plan).fingerprint;
        let uses = self.uses.entry(fingerprint).or_default();
        *uses += 1;
        // What lies below a subplan that is not shared runs again, and counts again.
        if *uses > 2 || *uses == 2 && (self.is_candidate(plan) || self.group_of.contains_key(&fingerprint)) {
            return Ok(());
        }
        if self.is_candidate(plan)
            && !self.subplans.summary(plan).is_unrepeatable
            && let Some(member) = Member::of(plan)?
        {
            let input = self.subplans.summary(&member.input).fingerprint;
            self.group_of.insert(fingerprint, input);
            let group = self.groups.entry(input).or_default();
            group.push(member);
            if group.len() > 1 {
                return Ok(());
            }
        }
        for below in plan.operator().inputs().into_iter().chain(&plan.operator().subqueries()) {
            with_stack(|| self.count(below))?;
        }
        Ok(())
    }

    fn is_candidate(&mut self, plan: &Plan) -> bool {
        let summary = self.subplans.summary(plan);
        let may_gain =
            self.env.settings.rewrites && summary.is_costly && !summary.has_unknown_flag && !is_product(plan);
        summary.is_closed() && (summary.is_unrepeatable || may_gain)
    }

    fn rewrite(&mut self, plan: &Plan) -> Result<Plan> {
        if let Some(known) = self.done.get(&plan.address()) {
            return Ok(known.clone());
        }
        let rewritten = match self.leaf(plan)? {
            Some(leaf) => leaf.renamed(plan.output().to_vec()),
            None => self.rewrite_below(plan)?,
        };
        self.done.insert(plan.address(), rewritten.clone());
        Ok(rewritten)
    }

    /// The leaf that gives the columns of `plan`, by position, if that is to be cut out.
    fn leaf(&mut self, plan: &Plan) -> Result<Option<Plan>> {
        let fingerprint = self.subplans.summary(plan).fingerprint;
        if let Some(input) = self.group_of.get(&fingerprint)
            && let Some(members) = self.groups.remove(input)
            && members.len() > 1
        {
            self.merge_group(&members)?;
        }
        if let Some(leaf) = self.leaves.get(&fingerprint) {
            return Ok(Some(leaf.clone()));
        }
        if self.uses.get(&fingerprint).is_none_or(|&uses| uses < 2) || !self.is_candidate(plan) {
            return Ok(None);
        }
        let leaf = self.fragment(plan)?.shared();
        self.leaves.insert(fingerprint, leaf.clone());
        Ok(Some(leaf))
    }

    fn merge_group(&mut self, members: &[Member]) -> Result<()> {
        let mut copies = Vec::new();
        for member in members {
            copies.push(self.fragment(&member.plan)?);
        }
        let input = with_stack(|| self.rewrite(&members[0].input))?;
        let (merged, columns) = merge(input, members, self.env)?;
        let merged = (self.lower)(&merged)?.shared();
        for ((member, copy), columns) in members.iter().zip(copies).zip(columns) {
            let mut operator = merged.operator().clone();
            if let Operator::Shared { sharing, .. } = &mut operator {
                sharing.copy = Some(copy.renamed(columns.clone()));
            }
            self.leaves.insert(self.subplans.summary(&member.plan).fingerprint, Plan::new(operator, columns));
        }
        Ok(())
    }

    fn fragment(&mut self, plan: &Plan) -> Result<Plan> {
        (self.lower)(&self.rewrite_below(plan)?)
    }

    fn rewrite_below(&mut self, plan: &Plan) -> Result<Plan> {
        plan.map_subplans(&mut |below| with_stack(|| self.rewrite(below)))
    }
}

/// Whether `plan` pairs all rows with all others, as tables after commas do until the filter above them.
fn is_product(mut plan: &Plan) -> bool {
    while let Operator::Project { input, .. } = plan.operator() {
        plan = input;
    }
    matches!(plan.operator(), Operator::Join(Join { kind: JoinKind::Inner, conditions, .. }) if conditions.is_empty())
}
