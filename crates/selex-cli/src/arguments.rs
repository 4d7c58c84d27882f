//! The command line. Help and shell completions come from here too.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

const EXAMPLES: &str = "\
Examples:
  selex                                         Start the interactive shell
  selex -e \"SELECT make, year FROM 'cars.csv'\"  Run a statement
  selex report.sql --format csv                 Run a script
  selex report.sql -o report.parquet            Write its one result
  selex select cars.csv 'cast(year as int) year' 'upper(make) make' -o cars.parquet
  selex schema events.jsonl";

const SELECT_EXAMPLES: &str = "\
The steps run in this order: --from-json, --cast, --flatten, --explode, --where, the expressions, --nest.

Examples:
  selex select cars.csv 'cast(year as int) year' 'upper(make) make' --where 'year > 2000'
  selex select events.jsonl.gz --flatten --explode items -o events.parquet
  selex select export.csv --from-json payload --flatten -o flat.parquet --rejects bad.jsonl
  selex select export.csv --cast year:int --nest address --errors _errors -o typed.jsonl
  selex select 'logs/*.csv' --option inferSchema=true -o logs --format parquet --partition-by day
  curl -s https://example.com/users.json | selex select - id 'address.*' --format csv";

/// Apache Spark's SQL expressions, with no JVM.
#[derive(Parser)]
#[command(name = "selex", version, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// Scripts to run. With none, standard input is the script, or a terminal gets the interactive shell
    #[arg(value_name = "FILE.sql")]
    pub(crate) scripts: Vec<PathBuf>,
    /// Statements to run
    #[arg(short, long, value_name = "SQL", allow_hyphen_values = true)]
    pub(crate) execute: Vec<String>,
    /// The most rows in a table [default: 100 on a terminal, and else all]
    #[arg(long, global = true, value_name = "N")]
    pub(crate) max_rows: Option<usize>,
    /// A setting, such as spark.sql.session.timeZone=UTC or selex.threads=4
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = pair)]
    pub(crate) conf: Vec<(String, String)>,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Applies expressions to a file, streaming
    #[command(after_help = SELECT_EXAMPLES)]
    Select(Box<Select>),
    /// Prints the schema of a file
    #[command(after_help = "Example:\n  selex schema export.csv --from-json payload --format ddl")]
    Schema(Schema),
    /// Reads all rows, and prints the expressions that give each column its best type
    #[command(
        after_help = "Example:\n  selex suggest export.csv > types.txt\n  selex select export.csv --exprs types.txt -o export.parquet"
    )]
    Suggest(Input),
    /// Checks expressions without data, and prints the schema of their result
    #[command(after_help = "Example:\n  selex check --schema 'year STRING, make STRING' 'cast(year as int) year'")]
    Check(Check),
    /// Runs each x.sql, in UTC, and compares what it gives with x.sql.out
    Test {
        /// Files, or folders of them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Write the .sql.out files instead
        #[arg(long)]
        update: bool,
    },
    /// Answers one JSON request per line, for test harnesses
    Pipe,
    /// Prints a completion script for a shell
    #[command(after_help = "Example:\n  source <(selex completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct Select {
    #[command(flatten)]
    pub(crate) input: Input,
    /// The columns of the result, as selectExpr takes them [default: *]
    #[arg(value_name = "EXPR")]
    pub(crate) exprs: Vec<String>,
    /// Take the expressions from a file that has one a line, as `selex suggest` prints them. Any EXPR follows them
    #[arg(long = "exprs", value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Steps")]
    pub(crate) exprs_file: Option<PathBuf>,
    /// Keep only the rows for which this is true
    #[arg(long = "where", value_name = "SQL", allow_hyphen_values = true, help_heading = "Steps")]
    pub(crate) filter: Option<String>,
    /// Make a struct of the columns with this prefix: address_city becomes address.city
    #[arg(long, value_name = "PREFIX", help_heading = "Steps")]
    pub(crate) nest: Vec<String>,
    /// Write arrays, maps, variants and the structs that remain as JSON text, so that any result fits CSV
    #[arg(long, help_heading = "Steps")]
    pub(crate) arrays_as_json: bool,
    /// Stop after this many rows of the result
    #[arg(long, value_name = "N", help_heading = "Steps")]
    pub(crate) limit: Option<usize>,
    #[command(flatten)]
    pub(crate) output: Output,
    /// Keep every row: a cell that fails is NULL, and a last column of this name lists it
    #[arg(long, value_name = "COLUMN", conflicts_with = "rejects", help_heading = "Bad cells")]
    pub(crate) errors: Option<String>,
    /// Put each row that fails in this file, as JSON Lines, and go on
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Bad cells")]
    pub(crate) rejects: Option<String>,
    /// Fail, and write nothing, if more than this many records are rejected
    #[arg(long, value_name = "N", requires = "rejects", help_heading = "Bad cells")]
    pub(crate) max_rejects: Option<u64>,
}

#[derive(Args, Clone)]
pub(crate) struct Output {
    /// The file to write. Without one, the result is printed
    #[arg(id = "output", short, long, value_name = "OUTPUT", value_hint = ValueHint::AnyPath, help_heading = "Output")]
    pub(crate) path: Option<String>,
    /// The format of the result [default: by the extension of the output, or table]
    #[arg(long, visible_alias = "output-format", value_enum, help_heading = "Output")]
    pub(crate) format: Option<Format>,
    /// Replace the output, and the file of rejects, if they exist
    #[arg(long, help_heading = "Output")]
    pub(crate) overwrite: bool,
    /// Add to the output, as a folder of parts
    #[arg(long, conflicts_with = "overwrite", requires = "output", help_heading = "Output")]
    pub(crate) append: bool,
    /// Make a folder for each value of these columns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', requires = "output", help_heading = "Output")]
    pub(crate) partition_by: Vec<String>,
    /// One of Spark's options for writing, such as compression=zstd
    #[arg(long = "write-option", value_name = "KEY=VALUE", value_parser = pair, help_heading = "Output")]
    pub(crate) write_options: Vec<(String, String)>,
}

#[derive(Args)]
pub(crate) struct Input {
    /// A file, a folder, a quoted glob, or - for standard input
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub(crate) path: String,
    /// The format of the input [default: by its extension or its content]
    #[arg(long, value_name = "FORMAT", value_parser = ["csv", "json", "jsonl", "text", "parquet", "arrow"], help_heading = "Input")]
    pub(crate) input_format: Option<String>,
    /// The columns of the input, in DDL or Spark's JSON form
    #[arg(long, value_name = "DDL|@FILE", help_heading = "Input")]
    pub(crate) schema: Option<String>,
    /// One of Spark's options for reading, such as inferSchema=true, sep=';' or skipRows=2
    #[arg(long = "option", value_name = "KEY=VALUE", value_parser = pair, help_heading = "Input")]
    pub(crate) options: Vec<(String, String)>,
    /// Parse the JSON text in a column or a nested field. Without a schema, one is inferred from all rows
    #[arg(long, value_name = "PATH[:DDL]", help_heading = "Steps")]
    pub(crate) from_json: Vec<String>,
    /// Call the fields of a JSON column column_field, so that they do not clash with others
    #[arg(long, requires = "from_json", help_heading = "Steps")]
    pub(crate) json_prefix: bool,
    /// One of the options of from_json, such as dateFormat=dd.MM.yyyy
    #[arg(long = "json-option", value_name = "KEY=VALUE", value_parser = pair, requires = "from_json")]
    #[arg(help_heading = "Steps")]
    pub(crate) json_options: Vec<(String, String)>,
    /// Cast a column or a nested field in place, such as items.price:decimal(8,2)
    #[arg(long = "cast", value_name = "PATH:TYPE", value_parser = path_and_type, help_heading = "Steps")]
    pub(crate) casts: Vec<(String, String)>,
    /// Make a column of every leaf of every struct, such as address_city
    #[arg(long, help_heading = "Steps")]
    pub(crate) flatten: bool,
    /// What stands between the parts of a flat name, for --flatten, --explode and --nest
    #[arg(long, value_name = "TEXT", default_value = "_", allow_hyphen_values = true, help_heading = "Steps")]
    pub(crate) separator: String,
    /// Open only this many levels of structs
    #[arg(long, value_name = "N", requires = "flatten", help_heading = "Steps")]
    pub(crate) depth: Option<usize>,
    /// Make a row of each element of this array. An empty one keeps its row
    #[arg(long, value_name = "PATH", help_heading = "Steps")]
    pub(crate) explode: Vec<String>,
    /// Add the index of each exploded element, from 0, as in items_pos
    #[arg(long, requires = "explode", help_heading = "Steps")]
    pub(crate) position: bool,
}

#[derive(Args)]
pub(crate) struct Schema {
    #[command(flatten)]
    pub(crate) input: Input,
    /// How the schema prints
    #[arg(long, value_enum, default_value_t = SchemaFormat::Tree)]
    pub(crate) format: SchemaFormat,
}

#[derive(Args)]
pub(crate) struct Check {
    /// The columns of the input, in DDL or Spark's JSON form
    #[arg(long, value_name = "DDL|@FILE")]
    pub(crate) schema: String,
    /// The expressions, as selectExpr takes them
    #[arg(value_name = "EXPR", required = true)]
    pub(crate) exprs: Vec<String>,
    /// How the schema prints
    #[arg(long, value_enum, default_value_t = SchemaFormat::Tree)]
    pub(crate) format: SchemaFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Table,
    Csv,
    /// JSON Lines, with nulls written out
    #[value(alias = "jsonl")]
    Json,
    /// CSV for spreadsheets: a byte-order mark, and no text that runs as a formula
    ExcelCsv,
    /// Each value of one string column as a line
    Text,
    Parquet,
    Arrow,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum SchemaFormat {
    Tree,
    Ddl,
    Json,
}

impl Format {
    /// What the command line and the writer call it.
    pub(crate) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// The path in `PATH[:TYPE]`, and the type if there is one. A colon between backticks is part of a name.
pub(crate) fn split_path(text: &str) -> (&str, Option<&str>) {
    let mut is_quoted = false;
    for (at, character) in text.char_indices() {
        match character {
            '`' => is_quoted = !is_quoted,
            ':' if !is_quoted => return (&text[..at], Some(&text[at + 1..])),
            _ => {}
        }
    }
    (text, None)
}

fn path_and_type(text: &str) -> Result<(String, String), &'static str> {
    match split_path(text) {
        (path, Some(data_type)) => Ok((path.to_owned(), data_type.to_owned())),
        (_, None) => Err("write it as PATH:TYPE, such as year:int"),
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.trim().to_owned(), value.to_owned())).ok_or("write it as key=value")
}
