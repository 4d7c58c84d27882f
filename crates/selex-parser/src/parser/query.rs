//! `SELECT`, set operations, `WITH`, and the clauses that order and limit a result.

use selex_types::Result;
use selex_types::condition::{TRAILING_COMMA_IN_SELECT, UNSUPPORTED_FEATURE};

use super::{MAX_DEPTH, Parser};
use crate::ast::{
    Aggregate, CommonTable, Expr, ExprKind, Grouping, Query, QueryKind, SetOperation, SetOperator, SortKey, Window,
};
use crate::lexer::TokenKind;

impl Parser<'_> {
    pub(super) fn query(&mut self) -> Result<Query> {
        self.nested(|p| {
            let start = p.next;
            if !p.eat("WITH") {
                let first = p.query_primary()?;
                return p.query_from(start, first);
            }
            let (tables, recursive) = p.common_tables()?;
            let first = p.query_primary()?;
            let body = p.query_from(start, first)?;
            Ok(p.node(start, QueryKind::With { tables, recursive, body }))
        })
    }

    /// The tables that follow `WITH`, and whether they are `RECURSIVE`.
    pub(super) fn common_tables(&mut self) -> Result<(Vec<CommonTable>, bool)> {
        // Before `AS` or a list of columns, RECURSIVE is the name of a table.
        let recursive = self.is(0, "RECURSIVE") && !self.is_any(1, &["AS", "("]);
        if recursive {
            self.advance();
        }
        Ok((self.list(Self::common_table)?, recursive))
    }

    /// The rest of a query whose first operand is parsed.
    pub(super) fn query_from(&mut self, start: usize, first: Query) -> Result<Query> {
        let mut query = self.intersections(start, first)?;
        while let Some((operator, all)) = self.set_operator() {
            let operand = self.query_primary()?;
            let right = self.intersections(start, operand)?;
            query = self.node(start, QueryKind::SetOperation(SetOperation { left: query, right, operator, all }));
        }
        query = self.order_and_limit(start, query)?;
        while self.at_pipe() {
            query = self.pipe_step(start, query)?;
        }
        Ok(query)
    }

    /// Whether the parenthesis at `open` holds a query: `((SELECT 1) UNION ...)` does, `((SELECT 1) + 1)` does not.
    pub(super) fn is_subquery(&self, open: usize) -> bool {
        const CONTINUATIONS: &[&str] =
            &[")", "UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "SORT", "LIMIT", "OFFSET", "|>"];
        let first = open + (open..).take(MAX_DEPTH).take_while(|&ahead| self.is(ahead, "(")).count();
        first > open
            && self.starts_query(first)
            && (open + 1..first).all(|inner| self.is_any(self.after_group(inner), CONTINUATIONS))
    }

    /// Whether the token `ahead` starts a query, and is not a column that is called `select` or `values`.
    pub(super) fn starts_query(&self, ahead: usize) -> bool {
        let has_operand = || match self.kind(ahead + 1) {
            Some(TokenKind::Symbol) => {
                self.is(ahead + 1, "(") || (self.is(ahead, "SELECT") && !self.ends_item(ahead + 1))
            }
            kind => kind.is_some() && !self.is_any(ahead + 1, &["IS", "IN", "AND", "OR", "AS", "LIKE", "BETWEEN"]),
        };
        self.is_any(ahead, &["SELECT", "WITH", "FROM", "TABLE", "VALUES"]) && has_operand()
    }

    /// One operand of a set operation.
    pub(super) fn query_primary(&mut self) -> Result<Query> {
        let start = self.next;
        if self.is(0, "SELECT") {
            self.select(None)
        } else if self.eat("FROM") {
            let input = self.relations()?;
            if self.is(0, "SELECT") { self.select(Some(input)) } else { Ok(input) }
        } else if self.eat("TABLE") {
            let name = self.object_name()?;
            Ok(self.node(start, QueryKind::Table(name)))
        } else if self.is(0, "VALUES") {
            self.values()
        } else if self.is(0, "(") {
            self.parenthesized(Self::query)
        } else {
            Err(self.expected("a query"))
        }
    }

    fn common_table(&mut self) -> Result<CommonTable> {
        let name = self.declared_name()?;
        let columns =
            if self.is(0, "(") && !self.is_subquery(0) { self.tuple(Self::declared_name)? } else { Vec::new() };
        let max_levels = self.clause(&["MAX", "RECURSION", "LEVEL"], Self::integer)?;
        self.eat("AS");
        Ok(CommonTable { name, columns, max_levels, query: self.parenthesized(Self::query)? })
    }

    /// `INTERSECT` binds tighter than the other set operators.
    fn intersections(&mut self, start: usize, mut left: Query) -> Result<Query> {
        while self.is(0, "INTERSECT")
            && let Some((operator, all)) = self.set_operator()
        {
            let right = self.query_primary()?;
            left = self.node(start, QueryKind::SetOperation(SetOperation { left, right, operator, all }));
        }
        Ok(left)
    }

    /// An operator, and whether it keeps duplicates.
    pub(super) fn set_operator(&mut self) -> Option<(SetOperator, bool)> {
        use SetOperator::{Except, Intersect, Union};
        let operator =
            self.eat_choice(&[("UNION", Union), ("EXCEPT", Except), ("MINUS", Except), ("INTERSECT", Intersect)])?;
        let keeps_duplicates = self.is(0, "ALL");
        self.eat_any(&["ALL", "DISTINCT"]);
        Some((operator, keeps_duplicates))
    }

    /// A `SELECT`. `from` is its input, if the `FROM` clause came first.
    pub(super) fn select(&mut self, from: Option<Query>) -> Result<Query> {
        let start = self.next;
        let (distinct, items) = self.select_list()?;
        let mut input = match from {
            Some(input) => input,
            None if self.eat("FROM") => self.relations()?,
            None => self.node(start, QueryKind::OneRow),
        };
        input = self.lateral_views(start, input)?;
        if let Some(condition) = self.clause(&["WHERE"], Self::expr)? {
            input = self.node(start, QueryKind::Filter { input, condition });
        }
        let grouping = self.clause(&["GROUP", "BY"], |p| p.grouping(Self::expr))?;
        let having = self.clause(&["HAVING"], Self::expr)?;
        let kind = match (grouping, having) {
            (None, None) => QueryKind::Project { input, items },
            (grouping, having) => {
                QueryKind::Aggregate(Aggregate { input, grouping: grouping.unwrap_or_default(), items, having })
            }
        };
        let mut query = self.node(start, kind);
        let windows = self.window_clause()?;
        if let Some(condition) = self.clause(&["QUALIFY"], Self::expr)? {
            query = self.node(start, QueryKind::Qualify { input: query, condition });
        }
        Ok(self.finish_select(start, query, windows, distinct))
    }

    /// `SELECT [DISTINCT] items`
    pub(super) fn select_list(&mut self) -> Result<(bool, Vec<Expr>)> {
        self.expect("SELECT")?;
        let distinct = self.eat_distinct_or_all();
        let items = self.list(|p| {
            if p.is(0, "FROM") && p.is_name(1) && !p.is_any(1, &["AS", "FROM"]) && p.previous() == "," && !p.is(2, "(")
            {
                return Err(p.error(p.next - 1, TRAILING_COMMA_IN_SELECT, "Remove the comma before FROM."));
            }
            p.named_expr()
        })?;
        Ok((distinct, items))
    }

    /// `query` under its named windows and its `DISTINCT`.
    pub(super) fn finish_select(
        &self,
        start: usize,
        mut query: Query,
        windows: Vec<(String, Window)>,
        distinct: bool,
    ) -> Query {
        if !windows.is_empty() {
            query = self.node(start, QueryKind::WithWindows { input: query, windows });
        }
        if distinct { self.node(start, QueryKind::Distinct { input: query, on: None }) } else { query }
    }

    pub(super) fn window_clause(&mut self) -> Result<Vec<(String, Window)>> {
        let named_window = |p: &mut Self| {
            let name = p.declared_name()?;
            p.expect("AS")?;
            Ok((name, p.window()?))
        };
        Ok(self.clause(&["WINDOW"], |p| p.list(named_window))?.unwrap_or_default())
    }

    /// What follows `GROUP BY`.
    pub(super) fn grouping(&mut self, key: fn(&mut Self) -> Result<Expr>) -> Result<Vec<Grouping>> {
        let elements = self.list(|p| match p.multiple_groupings()? {
            Some(grouping) => Ok(grouping),
            None => Ok(Grouping::Keys(vec![key(p)?])),
        })?;
        // A suffix such as WITH ROLLUP can follow only plain keys.
        let mut keys = Vec::new();
        for element in &elements {
            let Grouping::Keys(plain) = element else { return Ok(elements) };
            keys.push(plain.clone());
        }
        Ok(if self.eat_all(&["WITH", "ROLLUP"]) {
            vec![Grouping::Rollup(keys)]
        } else if self.eat_all(&["WITH", "CUBE"]) {
            vec![Grouping::Cube(keys)]
        } else if self.eat_all(&["GROUPING", "SETS"]) {
            vec![Grouping::Sets { keys: keys.concat(), sets: self.tuple(|p| p.grouping_set().map(Grouping::Keys))? }]
        } else {
            elements
        })
    }

    /// `GROUPING SETS (...)`, `ROLLUP (...)` or `CUBE (...)`, if one is next.
    fn multiple_groupings(&mut self) -> Result<Option<Grouping>> {
        if self.eat_all(&["GROUPING", "SETS"]) {
            let element = |p: &mut Self| match p.multiple_groupings()? {
                Some(grouping) => Ok(grouping),
                None => p.grouping_set().map(Grouping::Keys),
            };
            // Sets within sets are one flat list, which keeps the tree shallow.
            let mut sets = Vec::new();
            for element in self.nested(|p| p.tuple(element))? {
                match element {
                    Grouping::Sets { sets: inner, .. } => sets.extend(inner),
                    other => sets.push(other),
                }
            }
            return Ok(Some(Grouping::Sets { keys: Vec::new(), sets }));
        }
        if !self.is(1, "(") {
            Ok(None)
        } else if self.eat("ROLLUP") {
            Ok(Some(Grouping::Rollup(self.tuple(Self::grouping_set)?)))
        } else if self.eat("CUBE") {
            Ok(Some(Grouping::Cube(self.tuple(Self::grouping_set)?)))
        } else {
            Ok(None)
        }
    }

    fn grouping_set(&mut self) -> Result<Vec<Expr>> {
        let is_tuple = self.is(0, "(") && !self.is_subquery(0) && self.is_any(self.after_group(0), &[",", ")"]);
        if is_tuple { self.tuple_or_empty(Self::expr) } else { Ok(vec![self.expr()?]) }
    }

    /// `ORDER BY`, `LIMIT` and their neighbours. One machine has one partition, so `SORT BY` orders all rows.
    pub(super) fn order_and_limit(&mut self, start: usize, mut input: Query) -> Result<Query> {
        let first = self.next;
        let sort_keys = |p: &mut Self| p.list(Self::sort_key);
        let ascending = |p: &mut Self| p.list(|p| Ok(SortKey::new(p.expr()?, false)));
        let order = self.clause(&["ORDER", "BY"], sort_keys)?;
        let cluster = self.clause(&["CLUSTER", "BY"], ascending)?;
        let distribute = self.clause(&["DISTRIBUTE", "BY"], ascending)?;
        let sort = self.clause(&["SORT", "BY"], sort_keys)?;
        match (order, cluster, distribute, sort) {
            (None, None, _, None) => {}
            (Some(keys), None, None, None) | (None, Some(keys), None, None) | (None, None, _, Some(keys)) => {
                input = self.node(start, QueryKind::Sort { input, keys });
            }
            _ => {
                let message = "Use only one of ORDER BY, CLUSTER BY, and DISTRIBUTE BY with SORT BY.";
                return Err(self.error(first, UNSUPPORTED_FEATURE::COMBINATION_QUERY_RESULT_CLAUSES, message));
            }
        }
        let windows = self.window_clause()?;
        input = self.finish_select(start, input, windows, false);
        let limit = if self.eat_all(&["LIMIT", "ALL"]) { None } else { self.clause(&["LIMIT"], Self::expr)? };
        let offset = self.clause(&["OFFSET"], Self::expr)?;
        Ok(match (limit, offset) {
            (None, None) => input,
            (limit, offset) => self.node(start, QueryKind::Limit { input, limit, offset }),
        })
    }

    /// `VALUES rows [alias]`
    pub(super) fn values(&mut self) -> Result<Query> {
        let start = self.next;
        self.expect("VALUES")?;
        let rows = self.list(|p| {
            let row = p.expr()?;
            Ok(match &*row.kind {
                ExprKind::Row(cells) => cells.clone(),
                ExprKind::Call(call) if call.is("struct") => call.args.clone(),
                _ => vec![row],
            })
        })?;
        let values = self.node(start, QueryKind::Values(rows));
        self.aliased(start, values, None)
    }
}
