//! Statements.

use std::sync::Arc;

use selex_types::{DataType, StructType};

use super::{Expr, ObjectName, Query};

#[derive(Clone, Debug)]
pub enum Statement {
    Query(Query),
    /// `SET` lists the settings, `SET key` shows one, and `SET key = value` changes one.
    Set {
        key: Option<String>,
        value: Option<String>,
    },
    /// `SET TIME ZONE` with a string or an interval; `None` is `LOCAL`.
    SetTimeZone(Option<Expr>),
    /// `RESET [key]`
    Reset(Option<String>),
    CreateView {
        name: ObjectName,
        replace: bool,
        source: ViewSource,
    },
    DropView {
        name: ObjectName,
        if_exists: bool,
    },
    CreateFunction {
        function: SqlFunction,
        replace: bool,
    },
    DropFunction {
        name: ObjectName,
        if_exists: bool,
    },
    /// `DESCRIBE view` and `DESCRIBE query`.
    Describe(Query),
    DescribeFunction {
        name: String,
        extended: bool,
    },
    Show {
        what: Listing,
        pattern: Option<String>,
    },
    ShowColumns(Query),
    Explain {
        query: Query,
        mode: ExplainMode,
    },
    /// `COPY query TO 'path'`
    Copy(Query, FileOutput),
    /// `INSERT OVERWRITE DIRECTORY 'path' USING format query`
    InsertDirectory(Query, FileOutput),
}

/// Where a statement writes, and how.
#[derive(Clone, Debug, Default)]
pub struct FileOutput {
    pub path: String,
    pub format: Option<String>,
    pub options: Vec<(String, String)>,
    pub partition_by: Vec<String>,
    pub overwrites: bool,
}

#[derive(Clone, Debug)]
pub enum ViewSource {
    /// `[(columns)] AS query`
    Query { columns: Vec<String>, query: Query },
    /// `[(schema)] USING format OPTIONS (...)`
    Files { schema: Option<StructType>, format: String, options: Vec<(String, String)> },
}

/// `CREATE TEMPORARY FUNCTION name(parameters) RETURNS ... RETURN body`
#[derive(Clone, Debug)]
pub struct SqlFunction {
    pub name: String,
    pub parameters: Vec<SqlParameter>,
    pub body: FunctionBody,
    /// The whole statement, which the spans point into.
    pub text: Arc<str>,
}

#[derive(Clone, Debug)]
pub struct SqlParameter {
    pub name: String,
    pub data_type: DataType,
    pub default: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum FunctionBody {
    Scalar { returns: Option<DataType>, value: Expr },
    Table { returns: Option<StructType>, query: Query },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Tables,
    Views,
    Functions { system: bool, user: bool },
}

/// What `EXPLAIN` shows besides the plan that will run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Simple,
    /// The plan as it was written.
    Extended,
    /// The estimated rows of each operator.
    Cost,
    /// The rows and the time of each operator, for which the query is run.
    Analyze,
}
