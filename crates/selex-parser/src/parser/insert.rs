//! `INSERT` and `COPY`.

use selex_types::Result;
use selex_types::condition::INVALID_OPTIONS;

use super::Parser;
use crate::ast::{FileOutput, Insert, InsertColumns, Query, QueryKind, Statement};

impl Parser<'_> {
    /// Whether the statement is an `INSERT`, which may follow common tables or a `FROM` clause.
    pub(super) fn is_insert(&self) -> bool {
        let starts_insert = |ahead| self.is(ahead, "INSERT") && self.is_any(ahead + 1, &["INTO", "OVERWRITE"]);
        self.is(0, "INSERT") || self.is_any(0, &["WITH", "FROM"]) && (1..self.tokens.len()).any(starts_insert)
    }

    /// `[WITH tables] INSERT ... query`, or `[WITH tables] FROM input` and any number of `INSERT ... SELECT ...`.
    pub(super) fn inserts(&mut self) -> Result<Statement> {
        let start = self.next;
        let common_tables = self.clause(&["WITH"], Self::common_tables)?;
        let input = self.clause(&["FROM"], Self::relations)?;
        let query = |p: &mut Self| {
            let body = match &input {
                Some(input) => {
                    let select = p.select(Some(input.clone()))?;
                    p.query_from(start, select)?
                }
                None => p.query()?,
            };
            let Some((tables, recursive)) = common_tables.clone() else { return Ok(body) };
            Ok(p.node(start, QueryKind::With { tables, recursive, body }))
        };
        let mut inserts = vec![self.insert(&query)?];
        while input.is_some() && self.is(0, "INSERT") {
            inserts.push(self.insert(&query)?);
        }
        Ok(Statement::Several(inserts))
    }

    fn insert(&mut self, query: &dyn Fn(&mut Self) -> Result<Query>) -> Result<Statement> {
        self.expect("INSERT")?;
        let overwrites = self.eat("OVERWRITE");
        if overwrites && self.is_any(0, &["LOCAL", "DIRECTORY"]) {
            let output = self.insert_directory()?;
            return Ok(Statement::InsertDirectory(query(self)?, output));
        }
        if !overwrites {
            self.expect("INTO")?;
        }
        self.eat_keyword_before_operand("TABLE");
        let table = self.object_name()?;
        let partition = self.optional_partition()?;
        let if_not_exists = self.eat_all(&["IF", "NOT", "EXISTS"]);
        let columns = if self.eat_all(&["BY", "NAME"]) {
            InsertColumns::ByName
        } else if self.is(0, "(") && !self.is_subquery(0) {
            InsertColumns::Listed(self.tuple(Self::declared_name)?)
        } else {
            InsertColumns::ByPosition
        };
        if self.is(0, "REPLACE") {
            return Err(self.unsupported_by_files("way to replace some of its rows"));
        }
        Ok(Statement::Insert(Insert { table, overwrites, partition, if_not_exists, columns, query: query(self)? }))
    }

    /// What follows `COPY`.
    pub(super) fn copy(&mut self) -> Result<Statement> {
        let query = if self.is(0, "(") { self.parenthesized(Self::query)? } else { self.table_or_file()? };
        self.expect("TO")?;
        let mut output = FileOutput { path: self.output_path()?, ..FileOutput::default() };
        // The clauses may come in any order.
        loop {
            if self.eat("USING") {
                output.format = Some(self.dotted_name()?);
            } else if self.eat("OPTIONS") {
                output.options.extend(self.tuple(Self::option)?);
            } else if self.eat_all(&["PARTITIONED", "BY"]) {
                output.partition_by.extend(self.tuple(Self::name)?);
            } else if self.eat("OVERWRITE") {
                output.overwrites = true;
            } else {
                return Ok(Statement::Copy(query, output));
            }
        }
    }

    /// What follows `INSERT OVERWRITE` for a folder, up to the query.
    fn insert_directory(&mut self) -> Result<FileOutput> {
        self.eat("LOCAL");
        self.expect("DIRECTORY")?;
        let start = self.next;
        let written_path = if self.is_string(0) { Some(self.string()?) } else { None };
        if !self.eat("USING") {
            return Err(self.not_implemented("Hive's formats. Name a format with USING"));
        }
        let format = Some(self.dotted_name()?);
        let mut options = self.clause(&["OPTIONS"], |p| p.tuple(Self::option))?.unwrap_or_default();
        let path_option = options.iter().position(|(key, _)| key.eq_ignore_ascii_case("path"));
        let path = match (written_path, path_option) {
            (Some(path), None) => path,
            (None, Some(position)) => options.remove(position).1,
            _ => {
                let message = "Name the folder once: after DIRECTORY, or in the option `path`.";
                return Err(self.error(start, INVALID_OPTIONS, message));
            }
        };
        Ok(FileOutput { path, format, options, partition_by: Vec::new(), overwrites: true })
    }

    fn output_path(&mut self) -> Result<String> {
        if self.is_string(0) { self.string() } else { Err(self.expected("a path in quotes")) }
    }
}
