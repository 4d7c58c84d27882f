//! Operators and predicates, by precedence climbing.

use selex_types::condition::{Condition, INVALID_ESC, INVALID_SQL_SYNTAX, SYNTAX_DISCONTINUED};
use selex_types::{Result, Value};

use super::Parser;
use crate::ast::{Expr, ExprKind};
use crate::lexer::TokenKind;

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Lowest,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
}

impl Parser<'_> {
    /// An expression with an optional alias.
    pub(crate) fn named_expr(&mut self) -> Result<Expr> {
        let start = self.next;
        let value = self.expr()?;
        if self.is(0, "(") && self.is_name(1) || self.is(1, "(") && self.eat("AS") {
            let names = self.tuple(Self::declared_name)?;
            return Ok(self.node(start, ExprKind::MultiAlias { value, names }));
        }
        Ok(match self.column_alias()? {
            Some(name) => self.node(start, ExprKind::Alias { value, name }),
            None => value,
        })
    }

    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.nested(|p| p.chain("or", |p| p.chain("and", Self::negation)))
    }

    /// An expression with no logical operator or predicate outside parentheses.
    pub(super) fn value(&mut self) -> Result<Expr> {
        self.nested(|p| p.binary(Precedence::Lowest))
    }

    pub(super) fn call_node(&self, start: usize, name: &'static str, args: Vec<Expr>) -> Expr {
        self.node(start, ExprKind::call(name, args))
    }

    fn negate_if(&self, negated: bool, start: usize, value: Expr) -> Expr {
        if negated { self.call_node(start, "not", vec![value]) } else { value }
    }

    fn chain(&mut self, operator: &'static str, operand: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let start = self.next;
        let mut left = operand(self)?;
        while self.eat_keyword_before_operand(operator) {
            let right = operand(self)?;
            left = self.call_node(start, operator, vec![left, right]);
        }
        Ok(left)
    }

    fn negation(&mut self) -> Result<Expr> {
        let start = self.next;
        if self.eat_keyword_before_operand("NOT") || self.eat("!") {
            let value = self.nested(Self::negation)?;
            return Ok(self.negate_if(true, start, value));
        }
        if self.is(0, "EXISTS") && self.is_subquery(1) {
            self.advance();
            let query = self.parenthesized(Self::query)?;
            return Ok(self.node(start, ExprKind::Exists(query)));
        }
        let value = self.binary(Precedence::Lowest)?;
        self.predicate(start, value)
    }

    fn binary(&mut self, floor: Precedence) -> Result<Expr> {
        let start = self.next;
        let mut left = self.unary()?;
        while let Some((name, precedence)) = self.operator().filter(|&(_, precedence)| precedence > floor) {
            self.next += if name.starts_with(">>") { name.len() } else { 1 };
            let args = vec![left, self.binary(precedence)?];
            left = match name {
                "<>" => self.negate_if(true, start, self.call_node(start, "=", args)),
                _ => self.call_node(start, name, args),
            };
        }
        Ok(left)
    }

    fn operator(&self) -> Option<(&'static str, Precedence)> {
        use Precedence::*;
        Some(match self.peek(0) {
            "*" => ("*", Product),
            "/" => ("/", Product),
            "%" => ("%", Product),
            "+" => ("+", Sum),
            "-" => ("-", Sum),
            "||" => ("concat", Sum),
            "<<" => ("<<", Shift),
            ">" => match self.text.as_bytes()[self.tokens[self.next].range.end..] {
                [b'>', b'>', ..] => (">>>", Shift),
                [b'>', ..] => (">>", Shift),
                _ => (">", Comparison),
            },
            "&" => ("&", BitAnd),
            "^" => ("^", BitXor),
            "|" if !self.at_pipe() => ("|", BitOr),
            "=" | "==" => ("=", Comparison),
            "<>" | "!=" => ("<>", Comparison),
            "<" => ("<", Comparison),
            "<=" | "!>" => ("<=", Comparison),
            ">=" | "!<" => (">=", Comparison),
            "<=>" => ("<=>", Comparison),
            _ if self.is(0, "DIV") && !self.ends_item(1) => ("div", Product),
            _ => return None,
        })
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.next;
        let name = match self.peek(0) {
            // The sign is part of a number, so that `-2147483648` is an INT.
            "-" if self.kind(1) != Some(TokenKind::Number) => "-",
            "+" => "+",
            "~" => "~",
            _ => return self.primary(),
        };
        self.advance();
        let value = self.nested(Self::unary)?;
        Ok(self.call_node(start, name, vec![value]))
    }

    fn predicate(&mut self, start: usize, value: Expr) -> Result<Expr> {
        if self.eat_keyword_before_operand("IS") {
            return self.is_predicate(start, value);
        }
        let keyword = usize::from(self.is_any(0, &["NOT", "!"]));
        if !self.is_any(keyword, &["IN", "LIKE", "ILIKE", "RLIKE", "REGEXP", "BETWEEN"]) || self.ends_item(keyword + 1)
        {
            return Ok(value);
        }
        let negated = self.not()?;
        let positive = if self.eat("IN") {
            self.membership(start, value)?
        } else if self.eat("BETWEEN") {
            let low = self.value()?;
            self.expect("AND")?;
            let args = vec![value, low, self.value()?];
            self.call_node(start, "between", args)
        } else if let Some(name) = self.choose(&[("LIKE", "like"), ("ILIKE", "ilike")]) {
            if self.is(1, "(")
                && let Some(all) = self.choose(&[("ALL", true), ("ANY", false), ("SOME", false)])
            {
                return self.like_quantified(start, name, value, negated, all);
            }
            let mut args = vec![value, self.value()?];
            if self.is_string(1) && self.eat("ESCAPE") {
                args.push(self.escape_character()?);
            }
            self.call_node(start, name, args)
        } else {
            self.advance();
            let args = vec![value, self.value()?];
            self.call_node(start, "rlike", args)
        };
        Ok(self.negate_if(negated, start, positive))
    }

    pub(super) fn not(&mut self) -> Result<bool> {
        if self.is(0, "!") {
            return Err(self.error(self.next, SYNTAX_DISCONTINUED::BANG_EQUALS_NOT, "Write NOT here instead of `!`."));
        }
        Ok(self.eat("NOT"))
    }

    fn is_predicate(&mut self, start: usize, value: Expr) -> Result<Expr> {
        let mut negated = self.not()?;
        if self.eat("NULL") || self.eat("UNKNOWN") {
            return Ok(self.call_node(start, if negated { "isnotnull" } else { "isnull" }, vec![value]));
        }
        let other = if let Some(truth) = self.choose(&[("TRUE", true), ("FALSE", false)]) {
            self.node(self.next - 1, Value::Boolean(truth).into())
        } else if self.eat_all(&["DISTINCT", "FROM"]) {
            negated = !negated;
            self.value()?
        } else {
            return Err(self.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM"));
        };
        Ok(self.negate_if(negated, start, self.call_node(start, "<=>", vec![value, other])))
    }

    fn membership(&mut self, start: usize, value: Expr) -> Result<Expr> {
        // `IN ((SELECT 1))` is a list of one scalar subquery.
        let is_list_of_one = self.is(1, "(") && self.is(self.after_group(1), ")");
        let kind = if self.is_subquery(0) && !is_list_of_one {
            let values = match &*value.kind {
                ExprKind::Row(values) => values.clone(),
                _ => vec![value],
            };
            ExprKind::InSubquery { values, query: self.parenthesized(Self::query)? }
        } else {
            ExprKind::InList { value, list: self.candidates(INVALID_SQL_SYNTAX::EMPTY_IN_PREDICATE)? }
        };
        Ok(self.node(start, kind))
    }

    fn candidates(&mut self, if_empty: Condition) -> Result<Vec<Expr>> {
        if self.eat_all(&["(", ")"]) {
            return Err(self.error(self.next - 2, if_empty, "This list needs at least one value."));
        }
        self.tuple(Self::expr)
    }

    fn like_quantified(
        &mut self,
        start: usize,
        like: &'static str,
        value: Expr,
        negated: bool,
        all: bool,
    ) -> Result<Expr> {
        let patterns = self.candidates(INVALID_SQL_SYNTAX::EMPTY_QUANTIFIED_PATTERN)?;
        if patterns.iter().all(|pattern| matches!(*pattern.kind, ExprKind::Literal(Value::String(_), _))) {
            let name =
                [["like any", "like all"], ["not like any", "not like all"]][usize::from(negated)][usize::from(all)];
            let fold = |text| if like == "ilike" { self.call_node(start, "lower", vec![text]) } else { text };
            return Ok(self.call_node(start, name, [value].into_iter().chain(patterns).map(fold).collect()));
        }
        let tests = patterns
            .into_iter()
            .map(|pattern| self.negate_if(negated, start, self.call_node(start, like, vec![value.clone(), pattern])));
        let joined =
            tests.reduce(|left, right| self.call_node(start, if all { "and" } else { "or" }, vec![left, right]));
        Ok(joined.expect("there is at least one pattern"))
    }

    fn escape_character(&mut self) -> Result<Expr> {
        let start = self.next;
        let text = self.strings()?;
        if text.encode_utf16().count() != 1 {
            return Err(self.error(start, INVALID_ESC, "ESCAPE takes exactly one character."));
        }
        Ok(self.string_node(start, text))
    }
}
