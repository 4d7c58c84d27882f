//! Golden SQL files: `x.sql` holds statements, and `x.sql.out` beside it holds what each of them gives.

use crate::{Result, Session};

/// The text of the `.sql.out` file for `script`, which runs in `session` with the time zone UTC.
///
/// Each statement has three blocks, as in Spark's own golden files: the query, its schema, and its rows with tabs between
/// the values. For a statement that fails, the output is the condition and the message.
pub fn run(session: &Session, script: &str) -> Result<String> {
    session.set_conf("spark.sql.session.timeZone", "UTC")?;
    let blocks = selex_parser::split_script(script).into_iter().map(|statement| {
        let sql = &script[statement];
        let (schema, output) = answer(session, sql)
            .unwrap_or_else(|error| ("struct<>".to_owned(), format!("[{}] {}\n", error.condition(), error.message())));
        format!("-- !query\n{sql}\n-- !query schema\n{schema}\n-- !query output\n{output}")
    });
    Ok(blocks.collect::<Vec<_>>().join("\n\n"))
}

fn answer(session: &Session, sql: &str) -> Result<(String, String)> {
    let frame = session.sql(sql)?;
    let line = |row: &Vec<Option<String>>| {
        row.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join("\t") + "\n"
    };
    Ok((crate::DataType::Struct(frame.schema()).simple_string(), frame.texts()?.iter().map(line).collect()))
}
