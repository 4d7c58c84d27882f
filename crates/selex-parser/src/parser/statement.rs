//! Statements.

use selex_types::condition::{INVALID_OPTIONS, INVALID_SET_SYNTAX};
use selex_types::{Result, StructType};

use super::Parser;
use super::name::is_among;
use crate::ast::{
    ExplainMode, ExprKind, FileOutput, FunctionBody, Listing, Query, QueryKind, SqlFunction, SqlParameter, Statement,
    ViewSource,
};
use crate::lexer::TokenKind;

/// How Spark's other statements start. They need a catalog of stored tables, or a cluster.
const OTHER_STATEMENTS: &str = "ADD ALTER ANALYZE BEGIN CACHE CALL CLEAR COMMENT COMMIT DECLARE DELETE EXECUTE EXPORT \
    GRANT IMPORT INSERT LIST LOAD LOCK MERGE MSCK REFRESH REPAIR REPLACE REVOKE ROLLBACK START TRUNCATE UNCACHE UNLOCK \
    UPDATE USE";

impl Parser<'_> {
    pub(crate) fn statement(&mut self) -> Result<Statement> {
        let statement = if self.eat("SET") {
            self.set()?
        } else if self.eat("RESET") {
            Statement::Reset(self.setting_key()?)
        } else if self.eat("CREATE") {
            self.create()?
        } else if self.eat("DROP") {
            self.drop()?
        } else if self.eat("DESCRIBE") || self.eat("DESC") {
            self.describe()?
        } else if self.eat("SHOW") {
            self.show()?
        } else if self.eat("EXPLAIN") {
            let mode = self.explain_mode();
            if self.is(0, "COPY") || self.is(0, "INSERT") {
                return Err(self.not_implemented("EXPLAIN of a write. Explain its query"));
            }
            Statement::Explain { query: self.query()?, mode }
        } else if self.eat("COPY") {
            self.copy()?
        } else if self.is_insert_directory(0) {
            let output = self.insert_directory()?;
            Statement::InsertDirectory(self.query()?, output)
        } else if self.is(0, "WITH") && (1..self.tokens.len()).any(|ahead| self.is_insert_directory(ahead)) {
            self.insert_directory_with_tables()?
        } else if is_among(self.peek(0), OTHER_STATEMENTS) {
            return Err(self.not_implemented(&format!("{} statements", self.peek(0).to_uppercase())));
        } else {
            Statement::Query(self.query()?)
        };
        while self.eat(";") {}
        Ok(statement)
    }

    fn set(&mut self) -> Result<Statement> {
        if self.eat_all(&["TIME", "ZONE"]) {
            let zone = if self.eat("LOCAL") { None } else { Some(self.primary()?) };
            return Ok(Statement::SetTimeZone(zone));
        }
        if self.is_any(0, &["VAR", "VARIABLE", "CATALOG", "ROLE"]) && self.is_name(1) {
            return Err(self.not_implemented(&format!("SET {}", self.peek(0).to_uppercase())));
        }
        self.eat_all(&["-", "v"]);
        let key = self.setting_key()?;
        if !self.eat("=") {
            return Ok(Statement::Set { key, value: None });
        }
        let is_quoted = self.kind(0) == Some(TokenKind::QuotedName) && self.ends_item(1);
        let value = if is_quoted { self.simple_name()? } else { self.text_until(&[";"]).to_owned() };
        Ok(Statement::Set { key, value: Some(value) })
    }

    fn setting_key(&mut self) -> Result<Option<String>> {
        if self.kind(0) == Some(TokenKind::QuotedName) {
            return self.simple_name().map(Some);
        }
        let start = self.next;
        let key = self.text_until(&["=", ";"]);
        if key.contains(char::is_whitespace) {
            return Err(self.error(start, INVALID_SET_SYNTAX, "Write `SET key = value`, with the key in one piece."));
        }
        Ok(if key.is_empty() { None } else { Some(key.to_owned()) })
    }

    fn create(&mut self) -> Result<Statement> {
        let replace = self.eat_all(&["OR", "REPLACE"]);
        let temporary = self.eat("TEMPORARY") || self.eat("TEMP");
        if temporary && self.eat("VIEW") {
            Ok(Statement::CreateView { name: self.object_name()?, replace, source: self.view_source()? })
        } else if temporary && self.eat("FUNCTION") {
            Ok(Statement::CreateFunction { function: self.function()?, replace })
        } else {
            Err(self.not_implemented("creating anything but a TEMPORARY VIEW or a TEMPORARY FUNCTION"))
        }
    }

    fn view_source(&mut self) -> Result<ViewSource> {
        let has_list = self.is(0, "(");
        if self.is(if has_list { self.after_group(0) } else { 0 }, "USING") {
            let schema = if has_list { Some(self.parenthesized(Self::columns)?) } else { None };
            self.expect("USING")?;
            let format = self.multipart_name()?.join(".");
            let options = self.clause(&["OPTIONS"], |p| p.tuple(Self::option))?.unwrap_or_default();
            return Ok(ViewSource::Files { schema, format, options });
        }
        let column = |p: &mut Self| {
            let name = p.name()?;
            p.comment()?;
            Ok(name)
        };
        let columns = if has_list { self.tuple(column)? } else { Vec::new() };
        self.comment()?;
        self.expect("AS")?;
        Ok(ViewSource::Query { columns, query: self.query()? })
    }

    fn copy(&mut self) -> Result<Statement> {
        let query = if self.is(0, "(") { self.parenthesized(Self::query)? } else { self.table_or_file()? };
        self.expect("TO")?;
        let mut output = FileOutput { path: self.output_path()?, ..FileOutput::default() };
        // The clauses may come in any order.
        loop {
            if self.eat("USING") {
                output.format = Some(self.format_name()?);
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

    fn is_insert_directory(&self, ahead: usize) -> bool {
        self.is(ahead, "INSERT") && self.is(ahead + 1, "OVERWRITE") && self.is_any(ahead + 2, &["LOCAL", "DIRECTORY"])
    }

    /// `WITH tables INSERT OVERWRITE DIRECTORY ...`
    fn insert_directory_with_tables(&mut self) -> Result<Statement> {
        let start = self.next;
        self.expect("WITH")?;
        let (tables, recursive) = self.common_tables()?;
        let output = self.insert_directory()?;
        let body = self.query()?;
        Ok(Statement::InsertDirectory(self.node(start, QueryKind::With { tables, recursive, body }), output))
    }

    /// `INSERT OVERWRITE DIRECTORY`, up to its query.
    fn insert_directory(&mut self) -> Result<FileOutput> {
        self.expect("INSERT")?;
        self.expect("OVERWRITE")?;
        self.eat("LOCAL");
        self.expect("DIRECTORY")?;
        let start = self.next;
        let written_path = if self.is_string(0) { Some(self.string()?) } else { None };
        if !self.eat("USING") {
            return Err(self.not_implemented("Hive's formats. Name a format with USING"));
        }
        let format = Some(self.format_name()?);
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

    fn format_name(&mut self) -> Result<String> {
        if self.is_string(0) { self.string() } else { Ok(self.multipart_name()?.join(".")) }
    }

    /// `source`, a table or a file, with the options of its reader if `WITH (...)` follows.
    pub(super) fn with_reader_options(&mut self, start: usize, source: Query) -> Result<Query> {
        if !self.is(1, "(") || !self.eat("WITH") {
            return Ok(source);
        }
        let options = self.tuple(Self::option)?;
        Ok(self.node(start, QueryKind::WithOptions { source, options }))
    }

    /// `key = value`. So that the advice in an error can be pasted, a word needs no quotes, and a key alone is true.
    fn option(&mut self) -> Result<(String, String)> {
        let key = if self.is_string(0) { self.string()? } else { self.multipart_name()?.join(".") };
        if self.is_any(0, &[",", ")"]) {
            return Ok((key, "true".to_owned()));
        }
        self.eat("=");
        let value = if self.kind(0) == Some(TokenKind::Number) || self.is_any(0, &["TRUE", "FALSE"]) {
            self.advance().to_lowercase()
        } else if self.is(0, "-") && self.kind(1) == Some(TokenKind::Number) {
            self.advance();
            format!("-{}", self.advance())
        } else if self.is_name(0) && !self.is(0, "NULL") {
            self.name()?
        } else {
            self.strings()?
        };
        Ok((key, value))
    }

    fn function(&mut self) -> Result<SqlFunction> {
        let name = self.name()?;
        if self.is(0, "AS") {
            return Err(self.not_implemented("functions written in Java"));
        }
        let parameters = self.tuple_or_empty(|p| {
            let name = p.declared_name()?;
            let data_type = p.data_type()?;
            let default = p.clause(&["DEFAULT"], Self::expr)?;
            p.comment()?;
            Ok(SqlParameter { name, data_type, default })
        })?;
        let is_table = self.eat_all(&["RETURNS", "TABLE"]);
        let columns: Option<StructType> =
            if is_table && self.is(0, "(") { Some(self.parenthesized(Self::columns)?) } else { None };
        let returns = self.clause(&["RETURNS"], Self::data_type)?;
        const TRAITS: [&[&str]; 5] = [
            &["LANGUAGE", "SQL"],
            &["DETERMINISTIC"],
            &["NOT", "DETERMINISTIC"],
            &["CONTAINS", "SQL"],
            &["READS", "SQL", "DATA"],
        ];
        // These may come in any order, and change nothing here.
        while self.comment()?.is_some() || TRAITS.iter().any(|phrase| self.eat_all(phrase)) {}
        self.expect("RETURN")?;
        let start = self.next;
        let body = if is_table {
            FunctionBody::Table { returns: columns, query: self.query()? }
        } else if self.starts_query(0) {
            let query = self.query()?;
            FunctionBody::Scalar { returns, value: self.node(start, ExprKind::ScalarSubquery(query)) }
        } else {
            FunctionBody::Scalar { returns, value: self.expr()? }
        };
        Ok(SqlFunction { name, parameters, body, text: self.text.into() })
    }

    fn drop(&mut self) -> Result<Statement> {
        self.eat_any(&["TEMPORARY", "TEMP"]);
        let is_view = self.eat_any(&["VIEW", "TABLE"]);
        if !is_view && !self.eat("FUNCTION") {
            return Err(self.not_implemented("dropping anything but a view or a function"));
        }
        let if_exists = self.eat_all(&["IF", "EXISTS"]);
        let name = self.object_name()?;
        Ok(if is_view { Statement::DropView { name, if_exists } } else { Statement::DropFunction { name, if_exists } })
    }

    fn explain_mode(&mut self) -> ExplainMode {
        if self.eat("EXTENDED") {
            ExplainMode::Extended
        } else if self.eat("COST") {
            ExplainMode::Cost
        } else if self.eat("ANALYZE") {
            ExplainMode::Analyze
        } else {
            self.eat_any(&["FORMATTED", "CODEGEN"]);
            ExplainMode::Simple
        }
    }

    fn describe(&mut self) -> Result<Statement> {
        if self.eat_keyword_before_operand("FUNCTION") {
            let extended = self.eat_keyword_before_operand("EXTENDED");
            let name = if self.is_string(0) { self.string()? } else { self.text_until(&[";"]).replace('`', "") };
            return Ok(Statement::DescribeFunction { name, extended });
        }
        if self.eat_keyword_before_operand("QUERY") || self.is(0, "(") || (self.starts_query(0) && !self.is(0, "TABLE"))
        {
            return self.query().map(Statement::Describe);
        }
        for ignored in ["TABLE", "EXTENDED", "FORMATTED"] {
            self.eat_keyword_before_operand(ignored);
        }
        self.table_or_file().map(Statement::Describe)
    }

    fn show(&mut self) -> Result<Statement> {
        if self.eat_all(&["COLUMNS", "IN"]) || self.eat_all(&["COLUMNS", "FROM"]) {
            return self.table_or_file().map(Statement::ShowColumns);
        }
        let system = !self.is(0, "USER");
        let user = !self.is(0, "SYSTEM");
        self.eat_any(&["SYSTEM", "USER", "ALL"]);
        let listings = [
            ("TABLES", Listing::Tables),
            ("VIEWS", Listing::Views),
            ("FUNCTIONS", Listing::Functions { system, user }),
        ];
        let what = self
            .eat_choice(&listings)
            .ok_or_else(|| self.not_implemented("SHOW but for TABLES, VIEWS, FUNCTIONS and COLUMNS"))?;
        self.eat("LIKE");
        let pattern = if self.is_string(0) {
            Some(self.strings()?)
        } else if self.is_name(0) {
            Some(self.name()?)
        } else {
            None
        };
        Ok(Statement::Show { what, pattern })
    }

    fn table_or_file(&mut self) -> Result<Query> {
        let start = self.next;
        let kind =
            if self.is_string(0) { QueryKind::File(self.string()?) } else { QueryKind::Table(self.object_name()?) };
        self.with_reader_options(start, self.node(start, kind))
    }
}

impl<'a> Parser<'a> {
    /// The text as it was typed, up to one of `stops` or the end.
    fn text_until(&mut self, stops: &[&str]) -> &'a str {
        let start = self.next;
        while self.kind(0).is_some() && !self.is_any(0, stops) {
            self.advance();
        }
        match &self.tokens[start..self.next] {
            [] => "",
            taken => &self.text[taken[0].range.start..taken[taken.len() - 1].range.end],
        }
    }
}
