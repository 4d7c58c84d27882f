//! Plans as text, for `EXPLAIN`.

use std::fmt::Write;

use foldhash::HashMap;
use selex_expr::order::SortOrder;
use selex_expr::{Builtin, ColumnId, Expr, Kind};
use selex_text::display::literal_name;
use selex_types::{DataType, Settings, with_stack};

use crate::{AggregateCall, JoinKind, Operator, Plan};

/// Shared subexpressions can make a tree too large to print.
const LONGEST_LINE: usize = 2000;

impl Plan {
    /// A line for each operator, with its inputs indented below it.
    pub fn explain(&self, settings: &Settings) -> String {
        let mut text = String::new();
        let mut waiting = vec![(self, 0)];
        while let Some((plan, depth)) = waiting.pop() {
            let inputs = plan.operator().inputs();
            let columns = inputs.iter().flat_map(|input| input.output()).chain(plan.output());
            let names = Names(columns.map(|column| (column.id, &*column.field.name)).collect(), settings);
            let _ = writeln!(text, "{:depth$}{}", "", names.describe(plan));
            waiting.extend(inputs.into_iter().rev().map(|input| (input, (depth + 2).min(200))));
        }
        text
    }
}

struct Names<'a>(HashMap<ColumnId, &'a str>, &'a Settings);

impl Names<'_> {
    fn describe(&self, plan: &Plan) -> String {
        let columns = list(plan.output().iter().map(|column| self.name(column.id)));
        let keys = |keys: &[(Expr, SortOrder)]| {
            list(keys.iter().map(|(key, order)| self.expr(key) + if order.descending { " DESC" } else { "" }))
        };
        let exprs = |exprs: &[Expr]| list(exprs.iter().map(|expr| self.expr(expr)));
        let clauses = |title: &str, parts: &[(&str, String)]| {
            let present = parts.iter().filter(|(_, part)| !part.is_empty());
            present.fold(title.to_owned(), |line, (word, part)| format!("{line} {word}[{part}]"))
        };
        let count = |count: Option<usize>| count.map_or_else(String::new, |count| count.to_string());
        match plan.operator() {
            Operator::OneRow => "OneRow".to_owned(),
            Operator::Memory { table, .. } => {
                format!("Table [{columns}] of {} rows", table.batches.iter().map(|(_, rows)| rows).sum::<usize>())
            }
            Operator::Scan { wanted, .. } => format!("Scan [{}]", wanted.to_ddl()),
            Operator::Range { start, end, step } => format!("Range from {start} to {end} by {step}"),
            Operator::Project { exprs, .. } => {
                let items =
                    exprs.iter().zip(plan.output()).map(|(expr, column)| self.aliased(self.expr(expr), column.id));
                format!("Project [{}]", list(items))
            }
            Operator::Filter { condition, .. } => format!("Filter {}", self.expr(condition)),
            Operator::Limit { offset, limit, .. } => {
                clauses("Limit", &[("", count(*limit)), ("offset ", count(Some(*offset).filter(|&offset| offset > 0)))])
            }
            Operator::Generate { rows, .. } => format!("Generate [{columns}] from {}", self.expr(rows)),
            Operator::Aggregate(plan) => {
                let calls = list(plan.calls.iter().map(|(_, call)| self.call(call)));
                clauses("Aggregate", &[("", calls), ("by ", exprs(&plan.keys))])
            }
            Operator::Sort(sort) => clauses("Sort", &[("", keys(&sort.keys)), ("top ", count(sort.limit))]),
            Operator::Window(plan) => {
                let calls = list(plan.calls.iter().map(|(_, call)| self.call(&call.call)));
                clauses(
                    "Window",
                    &[("", calls), ("partition by ", exprs(&plan.partition_by)), ("order by ", keys(&plan.order_by))],
                )
            }
            Operator::Join(join) => {
                let kind =
                    if let JoinKind::Mark(_) = join.kind { "Exists".to_owned() } else { format!("{:?}", join.kind) };
                let pairs = join.keys.iter().map(|key| {
                    format!(
                        "{} {} {}",
                        self.expr(&key.left),
                        if key.null_safe { "<=>" } else { "=" },
                        self.expr(&key.right)
                    )
                });
                clauses(&format!("{kind}Join"), &[("on ", list(pairs)), ("where ", exprs(&join.conditions))])
            }
            Operator::Write(write) => {
                format!("Write [{}]", list(write.columns.iter().map(|column| self.name(column.id))))
            }
            Operator::Union(_) => format!("Union [{columns}]"),
            Operator::Recursion(_) => format!("Recursion [{columns}]"),
            Operator::LastStep(_) => format!("LastStep [{columns}]"),
        }
    }

    fn name(&self, id: ColumnId) -> String {
        self.0.get(&id).filter(|name| !name.is_empty()).unwrap_or(&"_").to_string()
    }

    fn aliased(&self, text: String, id: ColumnId) -> String {
        let name = self.name(id);
        if name == text { text } else { format!("{text} AS {name}") }
    }

    fn call(&self, call: &AggregateCall) -> String {
        let text = self.expr(&call.function).replacen('(', if call.distinct { "(DISTINCT " } else { "(" }, 1);
        call.filter.iter().fold(text, |text, filter| format!("{text} FILTER {}", self.expr(filter)))
    }

    fn expr(&self, expr: &Expr) -> String {
        let mut text = String::new();
        self.write(expr, &mut text);
        text
    }

    fn write(&self, expr: &Expr, out: &mut String) {
        let mut joined = |before: &str, parts: &[Expr], between: &str, after: &str| {
            out.push_str(before);
            for (position, part) in parts.iter().enumerate() {
                out.push_str(if position > 0 { between } else { "" });
                if out.len() > LONGEST_LINE {
                    out.push_str("...");
                    break;
                }
                with_stack(|| self.write(part, out));
            }
            out.push_str(after);
        };
        let children = expr.children();
        match expr.kind() {
            Kind::Literal { .. } => {
                let quote = if expr.data_type().is_string() { "'" } else { "" };
                let text = literal_name(&expr.as_constant().unwrap_or_default(), expr.data_type(), self.1);
                joined(&format!("{quote}{text}{quote}"), &[], "", "");
            }
            Kind::Column(id) => joined(&self.name(*id), &[], "", ""),
            Kind::Field(base, position) if let DataType::Struct(fields) = base.data_type() => {
                joined("", children, "", &format!(".{}", fields[*position].name));
            }
            Kind::Field(..) | Kind::Relabel(_) => joined("", children, "", ""),
            Kind::Lambda(..) => joined("_ -> ", children, "", ""),
            _ if expr.is_call_of(Builtin::Cast) => {
                joined("CAST(", children, ", ", &format!(" AS {})", expr.data_type()))
            }
            Kind::Apply(call) if call.function.properties.is_operator && children.len() > 1 => {
                joined("(", children, &format!(" {} ", call.function.to_string().to_uppercase()), ")");
            }
            Kind::Apply(call) => joined(&format!("{}(", call.function), children, ", ", ")"),
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
