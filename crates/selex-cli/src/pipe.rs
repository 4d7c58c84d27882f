//! `selex pipe`: one JSON request per line in, one JSON reply per line out.

use std::io::{self, BufRead, Write};

use selex::condition::MALFORMED_REQUEST;
use selex::{Error, Result, Session};
use serde_json::{Value, json};

pub(crate) fn serve(session: &Session) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for line in io::stdin().lock().split(b'\n') {
        let line = line?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let reply = match answer(session, &line) {
            Ok(reply) => reply,
            Err(error) => json!({"error": {"condition": error.condition(), "message": error.to_string()}}),
        };
        out.write_all(format!("{reply}\n").as_bytes())?;
        out.flush()?;
    }
    Ok(())
}

fn answer(session: &Session, line: &[u8]) -> Result<Value> {
    let request: Value = serde_json::from_slice(line).unwrap_or_default();
    let malformed = || Error::new(MALFORMED_REQUEST, r#"A request is one line of JSON: {"sql": "SELECT 1"}."#);
    let frame = session.sql(request["sql"].as_str().ok_or_else(malformed)?)?;
    Ok(json!({"schema": frame.schema().to_json(), "rows": frame.texts()?}))
}
