//! `selex test`, and scripts that run others.

use rstest::rstest;

use crate::Shell;

/// The lines of a golden file that are neither markers nor schemas.
fn queries_and_rows(shell: &Shell, name: &str) -> Vec<String> {
    let is_kept = |line: &&str| !line.is_empty() && !line.starts_with("-- !") && !line.starts_with("struct<");
    shell.read(name).lines().filter(is_kept).map(str::to_owned).collect()
}

#[test]
fn a_script_runs_others_from_its_own_folder() {
    let shell = Shell::with_files(&[
        ("lib/a.sql", "SELECT 1 a; source /* twice */ 'b.sql'; SOURCE \"b.sql\";"),
        ("lib/b.sql", "SELECT 2 b"),
        ("lib/bad.sql", "\nSELECT nothing"),
    ]);
    let run = |sql| shell.run(&["-e", sql, "--format", "csv"]);
    assert_eq!(run("SOURCE 'lib/a.sql'; SELECT 3 c").printed(), "a\n1\nb\n2\nb\n2\nc\n3\n");
    run("SOURCE 'lib/bad.sql'").assert_failed(&["UNRESOLVED_COLUMN", "bad.sql:2:8"]);
    run("SOURCE 'none.sql'").assert_failed(&["PATH_NOT_FOUND", "none.sql"]);
    run("SOURCE lib").assert_failed(&["one path in quotes"]);
}

#[rstest]
#[case("SOURCE 'b.sql';", "SOURCE './a.sql';", &["a.sql"])]
#[case("SOURCE 'b.sql';", "SOURCE './a.sql';", &["test", "a.sql", "--update"])]
#[case("--IMPORT b.sql", "--IMPORT a.sql", &["test", "a.sql", "--update"])]
fn a_cycle_is_an_error(#[case] a: &str, #[case] b: &str, #[case] arguments: &[&str]) {
    Shell::with_files(&[("a.sql", a), ("b.sql", b)]).run(arguments).assert_failed(&["cycle", "a.sql"]);
}

#[test]
fn a_golden_file_runs_the_sql_under_test_on_the_data_beside_it() {
    let shell = Shell::with_files(&[
        ("report.sql", "SELECT x FROM 'a.csv';"),
        ("tests/a.sql", "SOURCE '../report.sql'; SELECT y FROM 'parts/*.csv';"),
        ("tests/a.csv", "x\n1\n"),
        ("tests/parts/b.csv", "y\n2\n"),
    ]);
    shell.run(&["test", "tests", "--update"]).printed();
    let recorded = queries_and_rows(&shell, "tests/a.sql.out");
    assert_eq!(recorded, ["SELECT x FROM 'a.csv'", "1", "SELECT y FROM 'parts/*.csv'", "2"]);
    let mut inside = shell.command(crate::SELEX);
    assert!(
        inside.current_dir(shell.0.path().join("tests")).args(["test", "a.sql"]).output().unwrap().status.success()
    );
}

#[test]
fn imports_and_settings_are_read_as_in_spark() {
    let shell = Shell::with_files(&[
        ("cast.sql", "SELECT int('x');"),
        ("nonansi/cast.sql", "SELECT '${k}';\n--SET spark.sql.ansi.enabled=false, k=v\n--IMPORT cast.sql\n"),
    ]);
    shell.run(&["test", "nonansi", "--update"]).printed();
    assert_eq!(queries_and_rows(&shell, "nonansi/cast.sql.out"), ["SELECT int('x')", "NULL", "SELECT '${k}'", "v"]);
}

#[test]
fn only_text_that_could_be_taken_for_null_is_quoted() {
    let query = r#"SELECT NULL, 'NULL', "'NULL'", 'null', "'a'", array('NULL', NULL)"#;
    let shell = Shell::with_files(&[("a.sql", query)]);
    shell.run(&["test", ".", "--update"]).printed();
    assert_eq!(queries_and_rows(&shell, "a.sql.out")[1], "NULL\t'NULL'\t''NULL''\tnull\t'a'\t['NULL', NULL]");
}

#[test]
fn an_update_changes_only_the_unquoted_null_text_of_an_older_file() {
    let older =
        "-- !query\nSELECT 'NULL' a, NULL b\n-- !query schema\nstruct<a:string,b:void>\n-- !query output\nNULL\tNULL\n";
    let shell = Shell::with_files(&[("a.sql", "SELECT 'NULL' a, NULL b;"), ("a.sql.out", older)]);
    shell.run(&["test", "."]).assert_failed(&["--update"]);
    shell.run(&["test", ".", "--update"]).printed();
    assert_eq!(shell.read("a.sql.out"), older.replace("NULL\tNULL", "'NULL'\tNULL"));
}

#[rstest]
#[case("[DIVIDE_BY_ZERO] ", "[DIVIDE_BY_ZERO] In other\n\nwords. ", true)]
#[case("[CAST_INVALID_INPUT] ", "[CAST_INVALID_INPUT] In other words. ", true)]
#[case("[DIVIDE_BY_ZERO] ", "[ARITHMETIC_OVERFLOW] ", false)]
#[case("] mine", "] theirs", false)]
#[case("output\n42", "output\n43", false)]
fn a_record_may_word_an_error_differently(#[case] ours: &str, #[case] recorded: &str, #[case] passes: bool) {
    let shell =
        Shell::with_files(&[("a.sql", "SELECT 1 / 0; SELECT 42; SELECT raise_error('mine'); SELECT int('x');")]);
    shell.run(&["test", "a.sql", "--update"]).printed();
    let record = shell.read("a.sql.out");
    assert!(record.contains(ours), "{record}");
    shell.write("a.sql.out", &record.replace(ours, recorded));
    let run = shell.run(&["test", "a.sql"]);
    if passes {
        assert_eq!(run.printed(), "1 file passed\n");
    } else {
        run.assert_failed(&["TEST_FAILED"]);
    }
}

#[test]
fn an_update_says_which_errors_are_new() {
    let shell = Shell::with_files(&[("a.sql", "SELECT 1 / 0;")]);
    let update = || shell.run(&["test", "a.sql", "--update"]).printed();
    assert!(update().contains("new error DIVIDE_BY_ZERO: SELECT 1 / 0\n"));
    shell.write("a.sql", "SELECT 1 / 0; SELECT int('x');");
    let expected = "updated a.sql.out\n  new error CAST_INVALID_INPUT: SELECT int('x')\n1 file run, 1 updated, 1 new error recorded\n";
    assert_eq!(update(), expected);
}

#[cfg(unix)]
#[test]
fn the_name_of_a_file_is_printed_with_escapes() {
    let shell = Shell::with_files(&[("t/a\u{1b}.sql", "SELECT 1;")]);
    assert_eq!(shell.run(&["test", "t"]).out, "t/a\\u001b.sql.out is missing\n");
    assert!(shell.run(&["test", "t", "--update"]).printed().starts_with("updated t/a\\u001b.sql.out\n"));
}
