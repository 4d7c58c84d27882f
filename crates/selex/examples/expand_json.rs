//! Expands columns of JSON text, with a schema that is inferred from all the rows.

use selex::functions::from_json;
use selex::{Result, Session, col};

fn main() -> Result<()> {
    let rows = [
        (77, "email1", r#"{"key1":38,"key3":39}"#, r#"{"name":"aaa","age":10}"#),
        (78, "email2", r#"{"key1":38,"key4":39}"#, r#"{"name":"bbb","age":20}"#),
        (
            178,
            "email21",
            r#"{"key1":"when string","key4":36,"key6":"test","key10":false}"#,
            r#"{"name":"ccc","age":30}"#,
        ),
        (179, "email8", r#"{"sub1":"qwerty","sub2":["42"]}"#, r#"{"name":"ddd","age":40}"#),
    ];
    let users = Session::new()
        .from_rows_with_schema(&rows, "id INT NOT NULL, name STRING, colJson STRING, personInfo STRING")?;

    // Step by step, with a schema that can be printed and pinned.
    let schema = users.infer_json_schema("personInfo")?.to_string();
    println!("{schema}");
    users
        .with_column("personInfo", from_json(col("personInfo"), schema))?
        .select_expr(["id", "name", "personInfo.*"])?
        .show()?;

    // In one call.
    let expanded = users.from_json(["colJson", "personInfo"])?;
    expanded.print_schema();
    expanded.show()
}
