//! The text of a golden file: `x.sql` holds statements, and `x.sql.out` beside it holds what each of them gives.

use selex::{DataType, Result, Session};

/// The text of the `.sql.out` file for `script`, which runs in `session` with the time zone UTC.
///
/// Each statement has three blocks, as in Spark's own golden files: the query, its schema, and its rows with tabs
/// between the values. For a statement that fails, the output is the condition and the message.
pub(crate) fn transcript(session: &Session, script: &str) -> Result<String> {
    session.set_conf("spark.sql.session.timeZone", "UTC")?;
    let mut blocks = Vec::new();
    for statement in selex_parser::split_script(script) {
        let sql = &script[statement];
        let (schema, output) = match schema_and_rows(session, sql) {
            Ok(answer) => answer,
            Err(error) => ("struct<>".to_owned(), format!("[{}] {}\n", error.condition(), error.message())),
        };
        blocks.push(format!("-- !query\n{sql}\n-- !query schema\n{schema}\n-- !query output\n{output}"));
    }
    Ok(blocks.join("\n\n"))
}

fn schema_and_rows(session: &Session, sql: &str) -> Result<(String, String)> {
    let frame = session.sql(sql)?;
    let mut lines = String::new();
    for row in frame.texts()? {
        let cells: Vec<&str> = row.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).collect();
        lines += &cells.join("\t");
        lines.push('\n');
    }
    Ok((DataType::Struct(frame.schema()).simple_string(), lines))
}
