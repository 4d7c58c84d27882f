//! Function calls, the special forms that look like them, and windows.

use selex_types::Result;
use selex_types::condition::{INVALID_PARAMETER_VALUE, UNRESOLVED_ROUTINE};

use super::Parser;
use super::name::is_among;
use crate::ast::{Call, Callee, Expr, ExprKind, Frame, FrameBound, FrameUnit, SortKey, Window, WindowSpec};

const DATETIME_UNITS: &str = "YEAR QUARTER MONTH WEEK DAY DAYOFYEAR HOUR MINUTE SECOND MILLISECOND MICROSECOND";

impl Parser<'_> {
    /// Reads what starts with `word(`: a form with keywords among its arguments, such as `CAST`, or else a plain call.
    pub(super) fn call_or_special_form(&mut self) -> Result<ExprKind> {
        let starts_with_unit =
            |p: &Self| (is_among(p.peek(2), DATETIME_UNITS) || p.is_string(2)) && p.count_commas(1) == 2;
        let form: fn(&mut Self) -> Result<ExprKind> = match self.peek(0).to_ascii_lowercase().as_str() {
            "cast" => |p| p.cast(false),
            "try_cast" => |p| p.cast(true),
            "struct" => Self::structure,
            "extract" if self.is(3, "FROM") => Self::extract,
            "position" if self.count_commas(1) == 0 && self.count_in_group(1, "IN") > 0 => Self::position,
            "substring" | "substr" if self.count_in_group(1, "FROM") + self.count_in_group(1, "FOR") > 0 => {
                Self::substring
            }
            "trim" if self.count_in_group(1, "FROM") > 0 => Self::trim,
            "overlay" if self.count_in_group(1, "PLACING") > 0 => Self::overlay,
            "timestampadd" | "dateadd" | "date_add" if starts_with_unit(self) => |p| p.with_unit("timestampadd"),
            "timestampdiff" | "datediff" | "date_diff" | "timediff" if starts_with_unit(self) => {
                |p| p.with_unit("timestampdiff")
            }
            name @ ("timestampadd" | "timestampdiff") => {
                let message = format!("Write {name}(unit, a, b), where the unit is one of {DATETIME_UNITS}.");
                return Err(self.error(self.next, UNRESOLVED_ROUTINE, message));
            }
            _ => {
                let name = self.advance().to_owned();
                return self.call(Callee::Name(name.into()));
            }
        };
        self.advance();
        self.parenthesized(form)
    }

    /// The arguments and clauses after a function's name.
    pub(super) fn call(&mut self, function: Callee) -> Result<ExprKind> {
        let mut call = Call::new(function, Vec::new());
        self.expect("(")?;
        call.distinct = self.eat_distinct_or_all();
        if !self.is(0, ")") {
            call.args = self.list(Self::argument)?;
        }
        if self.is(0, "IGNORE") && ["first", "last", "any_value"].iter().any(|name| call.is(name)) {
            call.ignore_nulls = self.null_treatment();
        }
        self.expect(")")?;
        if self.eat_all(&["WITHIN", "GROUP", "(", "ORDER", "BY"]) {
            call.within_group = self.list(Self::sort_key)?;
            self.expect(")")?;
        }
        if self.eat_all(&["FILTER", "(", "WHERE"]) {
            call.filter = Some(self.expr()?);
            self.expect(")")?;
        }
        call.ignore_nulls = self.null_treatment().or(call.ignore_nulls);
        if self.eat_keyword_before_operand("OVER") {
            call.over = Some(Box::new(self.window()?));
        }
        Ok(ExprKind::Call(call))
    }

    pub(super) fn argument(&mut self) -> Result<Expr> {
        if !self.is(1, "=>") {
            return self.expr();
        }
        let start = self.next;
        let name = self.name()?;
        self.advance();
        let value = self.expr()?;
        Ok(self.node(start, ExprKind::NamedArgument { name, value }))
    }

    /// Takes `DISTINCT` or `ALL`, unless the word is a column's name, and says whether it was `DISTINCT`.
    pub(super) fn eat_distinct_or_all(&mut self) -> bool {
        if !self.is_any(0, &["DISTINCT", "ALL"]) {
            return false;
        }
        let is_name = self.ends_item(1) || matches!(self.peek(1), "." | "=" | "<" | ">" | "/" | "||" | "[" | "::");
        if is_name {
            return false;
        }
        self.advance().eq_ignore_ascii_case("DISTINCT")
    }

    pub(super) fn sort_key(&mut self) -> Result<SortKey> {
        let value = self.expr()?;
        let is_descending = self.is(0, "DESC");
        self.eat_any(&["ASC", "DESC"]);
        let mut key = SortKey::new(value, is_descending);
        if self.eat("NULLS") {
            key.nulls_first = self.is(0, "FIRST");
            if !self.eat_any(&["FIRST", "LAST"]) {
                return Err(self.expected("FIRST or LAST"));
            }
        }
        Ok(key)
    }

    pub(super) fn window(&mut self) -> Result<Window> {
        if !self.is(0, "(") {
            return self.declared_name().map(Window::Named);
        }
        if self.is(2, ")") && self.is_name(1) {
            return self.parenthesized(Self::declared_name).map(Window::Named);
        }
        self.advance();
        let mut spec = WindowSpec::default();
        if self.eat_any(&["PARTITION", "DISTRIBUTE", "CLUSTER"]) {
            self.expect("BY")?;
            spec.partition_by = self.list(Self::expr)?;
        }
        if self.eat_all(&["ORDER", "BY"]) || self.eat_all(&["SORT", "BY"]) {
            spec.order_by = self.list(Self::sort_key)?;
        }
        if let Some(unit) = self.eat_choice(&[("ROWS", FrameUnit::Rows), ("RANGE", FrameUnit::Range)]) {
            let has_end = self.eat("BETWEEN");
            let start = self.frame_bound()?;
            let mut end = FrameBound::CurrentRow;
            if has_end {
                self.expect("AND")?;
                end = self.frame_bound()?;
            }
            spec.frame = Some(Frame { unit, start, end });
        }
        self.expect(")")?;
        Ok(Window::Spec(spec))
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat_all(&["CURRENT", "ROW"]) {
            return Ok(FrameBound::CurrentRow);
        }
        let offset = if self.eat("UNBOUNDED") { None } else { Some(self.expr()?) };
        if self.eat("PRECEDING") {
            Ok(offset.map_or(FrameBound::UnboundedPreceding, FrameBound::Preceding))
        } else if self.eat("FOLLOWING") {
            Ok(offset.map_or(FrameBound::UnboundedFollowing, FrameBound::Following))
        } else {
            Err(self.expected("PRECEDING or FOLLOWING"))
        }
    }

    /// True for `IGNORE NULLS`, and false for `RESPECT NULLS`.
    fn null_treatment(&mut self) -> Option<bool> {
        if self.eat_all(&["IGNORE", "NULLS"]) {
            Some(true)
        } else if self.eat_all(&["RESPECT", "NULLS"]) {
            Some(false)
        } else {
            None
        }
    }

    fn cast(&mut self, is_try: bool) -> Result<ExprKind> {
        let value = self.expr()?;
        self.expect("AS")?;
        Ok(ExprKind::Cast { value, to: self.data_type()?, is_try })
    }

    fn structure(&mut self) -> Result<ExprKind> {
        Ok(ExprKind::call("struct", if self.is(0, ")") { Vec::new() } else { self.list(Self::named_expr)? }))
    }

    fn extract(&mut self) -> Result<ExprKind> {
        let name = self.name()?;
        let field = self.string_node(self.next - 1, name);
        self.expect("FROM")?;
        Ok(ExprKind::call("extract", vec![field, self.value()?]))
    }

    fn position(&mut self) -> Result<ExprKind> {
        let needle = self.value()?;
        self.expect("IN")?;
        Ok(ExprKind::call("locate", vec![needle, self.value()?]))
    }

    fn substring(&mut self) -> Result<ExprKind> {
        let mut args = vec![self.value()?];
        if !self.eat(",") {
            self.expect("FROM")?;
        }
        args.push(self.value()?);
        if self.eat("FOR") || self.eat(",") {
            args.push(self.value()?);
        }
        Ok(ExprKind::call("substring", args))
    }

    fn trim(&mut self) -> Result<ExprKind> {
        let name = self.eat_choice(&[("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")]).unwrap_or("trim");
        let mut args = if self.is(0, "FROM") { Vec::new() } else { vec![self.value()?] };
        self.expect("FROM")?;
        args.push(self.value()?);
        Ok(ExprKind::call(name, args))
    }

    fn overlay(&mut self) -> Result<ExprKind> {
        let mut args = vec![self.value()?];
        for keyword in ["PLACING", "FROM"] {
            self.expect(keyword)?;
            args.push(self.value()?);
        }
        args.extend(self.clause(&["FOR"], Self::value)?);
        Ok(ExprKind::call("overlay", args))
    }

    /// The arguments of `timestampadd` or `timestampdiff`, the first of which is a bare word.
    fn with_unit(&mut self, name: &'static str) -> Result<ExprKind> {
        let start = self.next;
        if self.is_string(0) {
            let message = format!("The unit is one of these words, without quotes: {DATETIME_UNITS}.");
            return Err(self.error(start, INVALID_PARAMETER_VALUE::DATETIME_UNIT, message));
        }
        let unit = self.advance().to_owned();
        let mut args = vec![self.string_node(start, unit)];
        self.expect(",")?;
        args.extend(self.list(Self::value)?);
        Ok(ExprKind::call(name, args))
    }

    fn count_commas(&self, open: usize) -> usize {
        self.count_in_group(open, ",")
    }

    /// How often `token` stands directly inside the parentheses that open at `open`.
    fn count_in_group(&self, open: usize, token: &str) -> usize {
        let mut ahead = open + 1;
        let mut count = 0;
        while !matches!(self.peek(ahead), "" | ")") {
            // After a dot the word is a field's name, and after DISTINCT it is part of `IS DISTINCT FROM`.
            if self.is(ahead, token) && !self.is_any(ahead - 1, &[".", "DISTINCT"]) {
                count += 1;
            }
            ahead = if self.is(ahead, "(") { self.after_group(ahead) } else { ahead + 1 };
        }
        count
    }

    /// The place after the parenthesis that closes the one at `open`.
    pub(super) fn after_group(&self, open: usize) -> usize {
        let mut ahead = open + 1;
        let mut depth = 1;
        while depth > 0 {
            match self.peek(ahead) {
                "" => break,
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            ahead += 1;
        }
        ahead
    }
}
