//! `selex select`.

use serde_json::{Value, json};

use crate::Shell;

const EVENTS: &str = r#"id,payload
1,"{""user"": {""name"": ""Ada""}, ""items"": [{""qty"": 2}, {""qty"": 0}]}"
2,"{""user"": {""name"": ""Bo""}, ""items"": []}"
"#;

#[test]
fn the_steps_run_in_order_on_standard_input() {
    let steps =
        ["--from-json", "payload", "--flatten", "--explode", "items", "--where", "items_qty IS DISTINCT FROM 0"];
    let arguments = [&["select", "-", "id + 1 next", "user_name", "items_qty", "--format", "csv"], &steps[..]].concat();
    let outcome = Shell::with_files(&[]).run_on(EVENTS, &[&arguments[..], &["--option", "inferSchema=true"]].concat());
    assert_eq!(outcome.printed(), "next,user_name,items_qty\n2,Ada,2\n3,Bo,\n");
}

#[test]
fn a_json_column_may_have_a_schema() {
    let arguments =
        ["select", "-", "--from-json", "payload:user STRUCT<name: STRING>", "--json-prefix", "--format", "json"];
    let printed = Shell::with_files(&[]).run_on(EVENTS, &arguments).printed();
    assert_eq!(printed.lines().next(), Some(r#"{"id":"1","payload_user":{"name":"Ada"}}"#));
}

#[test]
fn formats_follow_the_extensions() {
    let shell = Shell::with_files(&[("t.csv", EVENTS)]);
    for [input, output] in
        [["t.csv", "t.parquet"], ["t.parquet", "t.jsonl.gz"], ["t.jsonl.gz", "t.arrow"], ["t.arrow", "u.csv"]]
    {
        shell.run(&["select", input, "-o", output]).printed();
    }
    assert_eq!(shell.read("u.csv"), EVENTS);
    shell.run(&["select", "t.csv", "id", "-o", "u.csv"]).assert_failed(&["--overwrite"]);
    shell.run(&["select", "u.csv", "id", "-o", "u.csv", "--overwrite", "--write-option", "header=false"]).printed();
    assert_eq!(shell.read("u.csv"), "1\n2\n");
}

#[test]
fn a_row_that_fails_at_any_step_goes_to_the_rejects_alone() {
    let bad = ["3,{},extra", "4,{oops", "x,{}", r#"6,"{""items"": [{""qty"": 1}, {""qty"": 1}]}",extra"#];
    let shell = Shell::with_files(&[("t.csv", &format!("{EVENTS}{}\n", bad.join("\n")))]);
    let steps = ["--from-json", "payload", "--flatten", "--explode", "items", "--where", "int(id) > 0"];
    let arguments = ["select", "t.csv", "*", "10 DIV items_qty each", "-o", "good.csv", "--rejects", "bad.jsonl"];
    let outcome = shell.run(&[&arguments[..], &steps[..]].concat());
    assert_eq!((outcome.status, outcome.err.as_str()), (0, "2 rows written, 5 rejected (in bad.jsonl)\n"));
    assert_eq!(shell.read("good.csv"), "id,items_qty,user_name,each\n1,2,Ada,5\n2,,Bo,\n");

    let rejects: Vec<Value> = shell.read("bad.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let brief = |reject: &Value| {
        json!([reject["line"], reject["column"], reject["condition"].as_str().unwrap().split('.').next()])
    };
    let expected = json!([
        [2, "each", "DIVIDE_BY_ZERO"],
        [4, null, "MALFORMED_RECORD_IN_PARSING"],
        [5, "payload", "MALFORMED_RECORD_IN_PARSING"],
        [6, "WHERE", "CAST_INVALID_INPUT"],
        [7, null, "MALFORMED_RECORD_IN_PARSING"],
    ]);
    assert_eq!(Value::from_iter(rejects.iter().map(brief)), expected);
    assert!(rejects[1..].iter().zip(bad).all(|(reject, text)| reject["text"] == text && reject["file"] == "t.csv"));
}

#[test]
fn rejected_rows_of_parquet_are_written_as_json() {
    let shell = Shell::with_files(&[]);
    shell.run_on("n\n1\nx\n", &["select", "-", "-o", "t.parquet"]).printed();
    assert_eq!(shell.run(&["select", "t.parquet", "int(n) n", "--rejects", "bad", "--format", "csv"]).out, "n\n1\n");
    assert!(shell.read("bad").starts_with(r#"{"file":"t.parquet","line":2,"text":"{\"n\":\"x\"}","column":"n""#));
}

#[test]
fn the_shell_adds_its_own_advice() {
    let run = |text, options: &[&str]| Shell::with_files(&[]).run_on(text, &[&["select", "-"], options].concat());
    run("a;b,c\nx;1,y\n", &[]).assert_failed(&["`sep`", "--option"]);
    run("a,b\n1,2\n3\n", &[]).assert_failed(&["line 3", "--rejects"]);
    run("a,b\n", &["--input-format", "parquet"]).assert_failed(&["not a Parquet file", "--input-format"]);
    run("a\n", &["--option", "heder=false"]).assert_failed(&["Did you mean `header`"]);
    assert!(run("a\n", &["--option", "colour=red"]).err.contains("warning: There is no option `colour`"));
}

#[test]
fn the_rejects_hold_no_raw_control_character() {
    let shell = Shell::with_files(&[]);
    let text = "\u{1B}[2J\u{9B}\u{7F}\u{202E}";
    shell.run_on(&format!("n\n{text}\n"), &["select", "-", "int(n)", "--rejects", "bad"]);
    let line = shell.read("bad");
    assert!(line.trim_end().chars().all(|character| (' '..='~').contains(&character)), "{line:?}");
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["text"], text);
}

#[test]
fn rows_are_sifted_under_repeated_names() {
    let shell = Shell::with_files(&[]);
    let arguments =
        ["select", "-", "int(n) a", "`WHERE` a", "--where", "n <> '2'", "--rejects", "bad", "--format", "csv"];
    assert_eq!(shell.run_on("n,WHERE\n1,p\n2,q\nx,r\n", &arguments).out, "a,a\n1,p\n");
}

#[test]
fn the_rejects_never_replace_the_input() {
    let shell = Shell::with_files(&[("t.csv", EVENTS)]);
    shell.run(&["select", "t.csv", "int(payload)"]).assert_failed(&[
        "CAST_INVALID_INPUT",
        "t.csv, line 2",
        "--rejects",
    ]);
    shell.run(&["select", "t.csv", "--rejects", "./t.csv", "--overwrite"]).assert_failed(&["a file of their own"]);
    assert_eq!(shell.read("t.csv"), EVENTS);
}

#[test]
fn the_rejects_never_replace_a_file_in_a_folder_or_a_glob() {
    let shell = Shell::with_files(&[("in/t.csv", EVENTS), ("in/_bad", "old")]);
    for input in ["in", "in/*.csv", "i*"] {
        shell.run(&["select", input, "--rejects", "in/t.csv", "--overwrite"]).assert_failed(&["a file of their own"]);
        assert_eq!(shell.read("in/t.csv"), EVENTS);
    }
    assert_eq!(shell.run(&["select", "in", "--rejects", "in/_bad", "--overwrite"]).status, 0);
}

#[test]
fn statements_beside_a_command_are_refused() {
    let outcome = Shell::with_files(&[("t.csv", EVENTS)]).run(&["-e", "SET a = b", "select", "t.csv"]);
    assert!(outcome.status == 2 && outcome.err.contains("cannot be combined"), "{}", outcome.err);
}

#[test]
fn the_rejects_stay_outside_the_output() {
    let shell = Shell::with_files(&[("t.csv", EVENTS)]);
    let arguments = ["select", "t.csv", "id", "-o", "out/", "--format", "csv", "--overwrite"];
    shell.run(&arguments).printed();
    shell.run(&[&arguments[..], &["--rejects", "out/bad.jsonl"]].concat()).assert_failed(&["outside the output"]);
    assert_eq!(shell.run(&["select", "out", "--format", "csv"]).printed(), "id\n1\n2\n");
}

#[test]
fn only_json_cannot_print_two_columns_of_one_name() {
    let run = |format| Shell::with_files(&[]).run_on("n\n1\n", &["select", "-", "n a", "2 a", "--format", format]);
    run("json").assert_failed(&["two columns called `a`"]);
    assert_eq!(run("csv").printed(), "a,a\n1,2\n");
}

#[cfg(unix)]
#[test]
fn output_that_does_not_fit_leaves_the_old_file() {
    let shell = Shell::with_files(&[("t.csv", EVENTS)]);
    let script = r#"trap '' XFSZ; ulimit -f 8; exec "$0" select t.csv 'repeat(payload, 1000)' -o t.csv --overwrite"#;
    let output = shell.command("sh").args(["-c", script, crate::SELEX]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot be written"), "{output:?}");
    assert_eq!((shell.read("t.csv").as_str(), shell.file_count()), (EVENTS, 1));
}
