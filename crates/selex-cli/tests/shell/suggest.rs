//! `selex suggest`, and `selex select --exprs`.

use crate::Shell;

const EXPORT: &str = "zip;\"net\nprice\";due;paid\n00501;1.234,5;05/03/2024;yes\n10001;n/a;01/02/2024;no\n";

#[test]
fn suggested_expressions_convert_the_same_input() {
    let shell = Shell::with_files(&[("export.csv", EXPORT)]);
    let suggested = shell.run_on(EXPORT, &["suggest", "-"]);
    assert_eq!(suggested.status, 0, "{}", suggested.err);
    for words in ["'00501'", "1 of 'n/a'", "to_date(due, 'd/M/yyyy') AS due", "to_date(due, 'M/d/yyyy') AS due"] {
        assert!(suggested.err.contains(words), "{}", suggested.err);
    }
    assert_eq!(suggested.out.lines().count(), 4);
    let converted = shell.run_on(&suggested.out, &["select", "export.csv", "--exprs", "-", "--format", "json"]);
    assert_eq!(
        converted.printed(),
        r#"{"zip":"00501","net\nprice":1234.5,"due":"05/03/2024","paid":true}
{"zip":"10001","net\nprice":null,"due":"01/02/2024","paid":false}
"#
    );
}

#[test]
fn suggestions_follow_the_reader_flags_and_the_steps() {
    let events = "a title\npayload\n\"{\"\"n\"\": \"\"12\"\"}\"\n";
    let arguments = ["suggest", "events.csv", "--option", "skipRows=1", "--from-json", "payload"];
    assert_eq!(Shell::with_files(&[("events.csv", events)]).run(&arguments).printed(), "cast(n as int) AS n\n");
}

#[test]
fn a_file_of_expressions_may_have_comments_and_be_followed_by_more() {
    let exprs = "-- Don't edit.\r\n\r\nzip -- it's a code\r\nupper(paid) AS paid";
    let shell = Shell::with_files(&[("export.csv", EXPORT), ("types.txt", exprs), ("empty.txt", "\n")]);
    let printed = shell.run(&["select", "export.csv", "--exprs", "types.txt", "1 AS n", "--format", "csv"]).printed();
    assert_eq!(printed, "zip,paid,n\n00501,YES,1\n10001,NO,1\n");
    shell.run(&["select", "export.csv", "--exprs", "empty.txt"]).assert_failed(&["empty.txt", "no expressions"]);
}
