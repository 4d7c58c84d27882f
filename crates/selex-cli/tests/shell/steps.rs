//! The flags for the steps of `selex select`.

use rstest::rstest;

use crate::Shell;

const ORDERS: &str = r#"{"id":"1","items":[{"note":"{\"on\":\"31.12.2024\"}","price":"1.5"},{"price":"2"}],"user":{"home":{"city":"Oslo"}}}
{"id":"2","items":[],"user":{"home":{"city":"Rome"}}}
"#;

/// The CSV for `arguments`, which have `|` between them.
fn csv(input: &str, arguments: &str) -> crate::Outcome {
    let mut all = vec!["select", "t.jsonl", "--format", "csv"];
    all.extend(arguments.split('|'));
    Shell::with_files(&[("t.jsonl", input)]).run(&all)
}

#[rstest]
#[case::json_in_an_array(
    "--from-json|items.note|--flatten|--explode|items|items_note_on|--limit|1",
    "items_note_on\n31.12.2024\n"
)]
#[case::json_option(
    "--from-json|items.note:on DATE|--json-option|dateFormat=dd.MM.yyyy|items[0].note.on d|--limit|1",
    "d\n2024-12-31\n"
)]
#[case::cast(
    "--cast|id:int|--cast|items.price:decimal(8,2)|typeof(id) t|items[0].price p|--where|id = 1",
    "t,p\nint,1.50\n"
)]
#[case::separator("--flatten|--separator|-|`user-home-city`", "user-home-city\nOslo\nRome\n")]
#[case::depth("--flatten|--depth|1|user_home.city", "city\nOslo\nRome\n")]
#[case::position("--explode|items|--position|id|items_pos", "id,items_pos\n1,0\n1,1\n2,\n")]
#[case::nest(
    "id a_x|id a_y_z|id b_x|--nest|a|--arrays-as-json|--limit|1",
    "a,b_x\n\"{\"\"x\"\":\"\"1\"\",\"\"y_z\"\":\"\"1\"\"}\",1\n"
)]
#[case::arrays_as_json(
    "array(1, NULL) a|map(1, 2) a|parse_json('3') v|array(TIMESTAMP_NTZ'2024-01-02 03:04:05.678901') t|--arrays-as-json|--limit|1",
    "a,a,v,t\n\"[1,null]\",\"{\"\"1\"\":2}\",3,\"[\"\"2024-01-02T03:04:05.678901\"\"]\"\n"
)]
#[case::limit_after_where("id|--where|id > 1|--limit|1", "id\n2\n")]
#[case::no_rows("id|--limit|0", "id\n")]
fn each_flag_does_its_step(#[case] arguments: &str, #[case] expected: &str) {
    assert_eq!(csv(ORDERS, arguments).printed(), expected);
}

#[test]
fn the_order_of_the_steps_is_not_that_of_the_flags() {
    let input = r#"{"doc":"{\"list\":[{\"n\":\"1\"},{\"n\":\"10\"}]}"}"#;
    let arguments = "--arrays-as-json|--nest|out|list_n * 2 out_n|--where|typeof(list_n) = 'int' AND list_pos = 1|--position|\
        --explode|list|--flatten|--cast|list.n:int|--from-json|doc";
    assert_eq!(csv(input, arguments).printed(), "out\n\"{\"\"n\"\":20}\"\n");
}

#[test]
fn a_colon_in_backticks_is_part_of_a_path() {
    assert_eq!(csv(r#"{"a:b":"01"}"#, "--cast|`a:b`:int").printed(), "a:b\n1\n");
}

#[rstest]
fn a_clash_of_flat_names_fails_only_if_the_name_is_used(#[values("", "|--rejects|bad")] rejects: &str) {
    let run = |arguments: &str| csv(r#"{"a":{"b":1},"a_b":2,"id":3}"#, &format!("{arguments}{rejects}"));
    assert_eq!(run("--flatten|id|--where|id > 0").out, "id\n3\n");
    for arguments in ["--flatten", "--flatten|*", "--flatten|a_b", "--flatten|id|--where|a_b > 0"] {
        run(arguments).assert_failed(&["a.b", "--separator __"]);
    }
    assert_eq!(run("--flatten|--separator|__").out, "a__b,a_b,id\n1,2,3\n");
}

#[test]
fn advice_names_what_to_type_in_the_interface_at_hand() {
    csv(ORDERS, "items|-o|t.csv").assert_failed(&["--explode", "--arrays-as-json"]);
    csv(r#"{"doc":"{'a': 1,}"}"#, "--from-json|doc").assert_failed(&["--json-option", "--errors"]);
    let cased = r#"{"a":{"id":1,"ID":2}}"#;
    csv(cased, "--flatten").assert_failed(&["--conf spark.sql.caseSensitive=true"]);
    assert_eq!(csv(cased, "--flatten|a_ID|--conf|spark.sql.caseSensitive=true").printed(), "a_ID\n2\n");

    let shell = Shell::with_files(&[("t.csv", "a;b,c\nx;1,y\n")]);
    shell.run(&["schema", "t.csv"]).assert_failed(&["`sep`", "--option"]);
    shell.run(&["-e", "SELECT * FROM 't.csv'"]).assert_failed(&["`sep`", "WITH ("]);
    assert_eq!(shell.run(&["-e", "SELECT a FROM 't.csv' WITH (sep = ';')", "--format", "csv"]).printed(), "a\nx\n");
    shell.run(&["-e", "COPY (SELECT 1 a) TO 't.csv'"]).assert_failed(&["with OVERWRITE"]);
    shell.run(&["-e", "COPY (SELECT 1 a) TO 't.csv' OVERWRITE; FROM 't.csv'", "-o", "u.csv"]).printed();
    assert_eq!(shell.read("u.csv"), "a\n1\n");
}
