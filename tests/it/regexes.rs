//! The regex engines against each other, and backtracking on long texts.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rstest::rstest;
use selex::Projection;

/// It always holds, but no automaton can match it, so the pattern before it is run by backtracking.
const FORCES_BACKTRACKING: &str = r"(?![^\s\S])";
/// It matches only the empty text, but is more than the bytewise matcher takes.
const FORCES_LINEAR: &str = "(?:xy){0}";
/// A column of so many short texts is tested by the dense DFA.
const MANY_ROWS: usize = 1024;

#[test]
fn the_engines_agree_on_random_patterns() {
    let texts = prop::collection::vec("[ab1 ]{0,9}|[abB1 é\n]{0,9}", 12);
    let run = runner(60).run(&(pattern(), texts), |(pattern, texts)| {
        let answers = |suffix: &str, fast_paths: bool| {
            evaluate(&format!("regexp_replace(s, r'({pattern}){suffix}', '<$1>')"), &texts, fast_paths).unwrap()
        };
        let plain = answers("", false);
        prop_assert_eq!(&answers("", true), &plain, "bytewise");
        prop_assert_eq!(&answers(FORCES_LINEAR, true), &plain, "linear");
        prop_assert_eq!(&answers(FORCES_BACKTRACKING, true), &plain, "backtracking");
        prop_assert_eq!(&answers(FORCES_BACKTRACKING, false), &plain, "backtracking with exact anchors");

        let test = format!("s RLIKE r'{pattern}'");
        let many: Vec<String> = texts.iter().cycle().take(MANY_ROWS).cloned().collect();
        let by_dense_dfa = evaluate(&test, &many, true).unwrap();
        prop_assert_eq!(&by_dense_dfa[..texts.len()], evaluate(&test, &texts, false).unwrap(), "dense DFA");
        Ok(())
    });
    run.unwrap();
}

/// On a long text, backtracking has a prefilter, and passes over a leading run that has failed.
#[test]
fn backtracking_agrees_on_long_texts() {
    let texts = prop::collection::vec("([ab1 é]{1,12}\n){60}a?", 2);
    let run = runner(25).run(&(pattern(), texts), |(pattern, texts)| {
        let answers = |suffix: &str| {
            evaluate(&format!("regexp_replace(s, r'(?:{pattern}){suffix}', '<$0>')"), &texts, true).unwrap()
        };
        prop_assert_eq!(answers(FORCES_BACKTRACKING), answers(""));
        Ok(())
    });
    run.unwrap();
}

#[rstest]
#[case::no_candidate(r"regexp_extract(repeat('abc ', 1250), '(.*)foo(?!x)', 1)", "")]
#[case::false_candidate(r"regexp_instr(repeat('abc ', 12500) || 'foox', '(.*)foo(?!x)')", "0")]
#[case::long_run(r"length(regexp_extract(repeat('abc ', 300000) || 'foo', '(.*)foo(?!x)', 1))", "1200000")]
#[case::run_given_back(r"length(regexp_extract('abfoo' || repeat('abc ', 70000), '(.+)foo(?!x)', 1))", "2")]
#[case::password(r"repeat('abc ', 300000) || '1' RLIKE r'^(?=.*\d)(?=.*[a-z]).{8,}$'", "true")]
#[case::unquoted_commas(r#"size(split(repeat('abcdefghijklmn,"b,c",', 250), ',(?=(?:[^"]*"[^"]*")*[^"]*$)'))"#, "501")]
#[case::look_behind(r"regexp_count(repeat('ab cb ', 10000), '(?<=a)b')", "10000")]
#[case::repeated_word(r"regexp_extract(repeat('ab cd ', 10000) || 'xy xy', r'(\w+)\s\1', 1)", "xy")]
#[case::previous_match(r"regexp_count(repeat('a', 300) || 'ba', r'\Ga')", "300")]
fn backtracking_answers_on_a_long_text(#[case] expression: &str, #[case] expected: &str) {
    assert_eq!(evaluate(expression, &[String::new()], true).unwrap(), [expected]);
}

#[rstest]
#[case::between_halves("x*", "-?-?-a-")]
#[case::previous_match(r"\G", "-😀a")]
fn an_empty_match_can_fall_inside_an_emoji(#[case] pattern: &str, #[case] expected: &str) {
    assert_eq!(evaluate(&format!("regexp_replace(s, r'{pattern}', '-')"), &["😀a".into()], true).unwrap(), [expected]);
}

/// Patterns in which nothing that can be empty is repeated, as the engines are known to differ on those.
fn pattern() -> impl Strategy<Value = String> {
    let set = select(vec!["a", "b", "1", " ", "é", ".", "[ab]", "[^a]", "[^ é]", r"\w", r"\s", "(?i:b)"]);
    let quantifier = || select(vec!["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}"]);
    let run = (set.clone(), quantifier()).prop_map(|(set, quantifier)| format!("{set}{quantifier}"));
    let branch = || (set.clone(), run.clone()).prop_map(|(set, run)| format!("{set}{run}"));
    let group =
        (branch(), branch(), select(vec!["", "?", "{2}"])).prop_map(|(a, b, count)| format!("(?:{a}|{b}){count}"));
    let anchor = select(vec!["^", "$", r"\b", r"\B", r"\z", "(?m:^)", "(?m:$)"]).prop_map(String::from);
    prop::collection::vec(prop_oneof![5 => run, 2 => group, 1 => anchor], 1..5).prop_map(|parts| parts.concat())
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

/// The expression as text, for each of `texts` as the column `s`.
fn evaluate(expression: &str, texts: &[String], fast_paths: bool) -> selex::Result<Vec<String>> {
    let batch = RecordBatch::try_from_iter([("s", Arc::new(StringArray::from_iter_values(texts)) as ArrayRef)])?;
    let projection = Projection::builder(batch.schema())
        .conf("selex.fastPaths", fast_paths)
        .compile([format!("CAST(({expression}) AS STRING)")])?;
    let result = projection.evaluate(&batch)?;
    Ok(result.column(0).as_string::<i32>().iter().flatten().map(str::to_owned).collect())
}
