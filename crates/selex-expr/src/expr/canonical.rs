//! The canonical form of an expression: what stays the same however it is written.
//!
//! `a + b` and `b + a` are different [`Expr`]s, because the order of evaluation decides which error a row raises. To a
//! `GROUP BY` they are one key. So are `a > b` and `b < a`, and two subqueries that differ only in the ids of their columns.
//!
//! A form is a 64-bit hash that is computed bottom-up, once for each node. The operands of a symmetric function are hashed
//! by adding their hashes, which ignores their order and costs no sorting, so a chain of 10,000 `+`s takes linear time.

use foldhash::HashMap;
use selex_types::{DataType, with_stack};

use super::{Application, ColumnId, Expr, Kind, hash_of};
use crate::{Builtin, Symmetry};

/// Equal for two expressions if they mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CanonicalForm(u64);

/// Computes canonical forms, and remembers those of shared nodes.
#[derive(Default)]
pub struct Canonicalizer {
    /// The columns that count by their position in the order of [`rename`](Self::rename), and not by their id.
    renamed: HashMap<ColumnId, usize>,
    /// By the address of the node, which the clone keeps from being used again.
    known: HashMap<usize, (Expr, Summary)>,
}

#[derive(Clone, Copy)]
struct Summary {
    form: CanonicalForm,
    /// For a call of an associative function: which one, and the sum of the hashes of all operands of the chain.
    chain: Option<(u64, u64)>,
}

impl Canonicalizer {
    pub fn form(&mut self, expr: &Expr) -> CanonicalForm {
        self.summary(expr).form
    }

    /// From now on, `column` counts by how many were renamed before it. Returns that number.
    pub fn rename(&mut self, column: ColumnId) -> usize {
        let next = self.renamed.len();
        *self.renamed.entry(column).or_insert(next)
    }

    fn summary(&mut self, expr: &Expr) -> Summary {
        if let Some((_, summary)) = self.known.get(&expr.address()) {
            return *summary;
        }
        let summary = with_stack(|| self.summarize(expr));
        if !expr.children().is_empty() {
            self.known.insert(expr.address(), (expr.clone(), summary));
        }
        summary
    }

    fn summarize(&mut self, expr: &Expr) -> Summary {
        let mut chain = None;
        let hash = match expr.kind() {
            Kind::Literal { .. } => hash_of(("literal", expr)),
            Kind::Column(id) => match self.renamed.get(id) {
                Some(position) => hash_of(("renamed column", position)),
                None => hash_of(("column", id)),
            },
            Kind::Field(base, position) => hash_of(("field", self.form(base), position)),
            Kind::Relabel(value) => hash_of(("relabel", self.form(value))),
            Kind::Lambda(parameters, body) => hash_of(("lambda", parameters, self.form(body))),
            _ if let Some((test, lesser, greater)) = as_ordering(expr) => {
                hash_of((test, self.form(lesser), self.form(greater)))
            }
            Kind::Apply(call) => {
                let function = hash_of((call.function.id, call.on_failure));
                match call.function.properties.symmetry {
                    Symmetry::Associative if call.args.len() > 1 && can_regroup(expr.data_type()) => {
                        let operands = self.chain_operands(function, call);
                        chain = Some((function, operands));
                        hash_of((function, operands))
                    }
                    Symmetry::Associative | Symmetry::Commutative => hash_of((function, self.unordered(&call.args))),
                    Symmetry::UnorderedList if let [value, list @ ..] = &call.args[..] => {
                        hash_of((function, self.form(value), self.unordered(list)))
                    }
                    _ => self.ordered(hash_of((function, call.identity)), &call.args),
                }
            }
        };
        // Whether a part of a nested type may be NULL changes no value.
        let data_type = expr.data_type().as_nullable();
        Summary { form: CanonicalForm(hash_of((hash, data_type))), chain }
    }

    fn ordered(&mut self, mut hash: u64, args: &[Expr]) -> u64 {
        for arg in args {
            hash = hash_of((hash, self.form(arg)));
        }
        hash
    }

    fn unordered(&mut self, args: &[Expr]) -> u64 {
        args.iter().map(|arg| self.form(arg).0).fold(0, u64::wrapping_add)
    }

    /// Like [`unordered`](Self::unordered), but an argument that calls the same `function` gives its own operands.
    fn chain_operands(&mut self, function: u64, call: &Application) -> u64 {
        let operands = call.args.iter().map(|arg| match self.summary(arg) {
            Summary { chain: Some((inner, operands)), .. } if inner == function => operands,
            Summary { form, .. } => form.0,
        });
        operands.fold(0, u64::wrapping_add)
    }
}

/// Whether operands that give `result` may be regrouped. Adding a month and then a day to a date is not the reverse.
fn can_regroup(result: &DataType) -> bool {
    result.is_numeric() || result.is_string() || *result == DataType::Boolean
}

/// `expr` as `a < b` or `a <= b`, if it is such a test, its mirror image, or `NOT` of one.
fn as_ordering(expr: &Expr) -> Option<(Builtin, &Expr, &Expr)> {
    let Some(negation) = expr.as_call_of(Builtin::Not) else { return as_plain_ordering(expr) };
    match as_plain_ordering(&negation.args[0])? {
        (Builtin::Less, left, right) => Some((Builtin::LessOrEqual, right, left)),
        (_, left, right) => Some((Builtin::Less, right, left)),
    }
}

fn as_plain_ordering(expr: &Expr) -> Option<(Builtin, &Expr, &Expr)> {
    let call = expr.as_application()?;
    let [left, right] = &call.args[..] else { return None };
    let properties = call.function.properties;
    match (properties.builtin, properties.symmetry) {
        (Some(test @ (Builtin::Less | Builtin::LessOrEqual)), _) => Some((test, left, right)),
        (_, Symmetry::Mirrors(test)) => Some((test, right, left)),
        _ => None,
    }
}
