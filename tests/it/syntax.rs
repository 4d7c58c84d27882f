//! The parser's own entry points: what a shell needs of it, where its errors point, and that no text breaks it.

use proptest::prelude::*;
use rstest::rstest;
use selex_parser::{
    MAX_DEPTH, TokenKind, is_complete, parse_expression, parse_schema, parse_statement, split_script, tokenize,
};
use selex_types::Settings;

use crate::limits::on_a_small_stack;

#[rstest]
#[case("a[0]._1", "a [ 0 ] . _1")]
#[case("a||/*c*/b", "a || /*c*/ b")]
#[case("1Y 1.e2 .5F 1a 1.5a", "1Y 1.e2 .5F 1a 1 . 5a")]
#[case(r"r'\' bar'\''", r"r'\' bar '\''")]
#[case("a<=>-1 x->`y``z`", "a <=> - 1 x -> `y``z`")]
#[case("'é'，\u{a0}名\r\nb", "'é' ， 名 b")]
fn tokens(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(tokenize(text).into_iter().map(|token| &text[token.range]).collect::<Vec<_>>().join(" "), expected);
}

#[rstest]
#[case("SELECT 1; SELECT ';' -- a;b\n;;", &["SELECT 1", "SELECT ';'"], true)]
#[case("/* a; /* b; */ */ SELECT `;`", &["SELECT `;`"], false)]
#[case("SELECT 1; SELECT 'a;", &["SELECT 1", "SELECT 'a;"], false)]
#[case(" -- nothing", &[], true)]
fn scripts(#[case] text: &str, #[case] statements: &[&str], #[case] complete: bool) {
    assert_eq!(split_script(text).into_iter().map(|range| &text[range]).collect::<Vec<_>>(), statements);
    assert_eq!(is_complete(text), complete);
}

#[rstest]
#[case("SELECT 'é' + ) FROM t", "PARSE_SYNTAX_ERROR", ")")]
#[case("SELECT 1, -129Y", "INVALID_NUMERIC_LITERAL_RANGE", "-129Y")]
#[case("SELECT CAST(a AS ARRAY<int(3)>)", "UNSUPPORTED_DATATYPE", "int(3)")]
#[case("SELECT 1 /* open", "UNCLOSED_BRACKETED_COMMENT", "/* open")]
#[case("GRANT SELECT ON t TO u", "NOT_IMPLEMENTED", "GRANT")]
fn an_error_points_at_its_cause(#[case] text: &str, #[case] condition: &str, #[case] place: &str) {
    let error = parse_statement(text, &Settings::default()).unwrap_err();
    assert_eq!((error.condition(), &text[error.span().unwrap().range()]), (condition, place));
}

#[rstest]
fn nesting_has_a_limit(
    #[values(("(", ")"), ("f(", ")"), ("NOT ", ""), ("- ", ""), ("a[", "]"), ("x -> ", ""))] level: (&str, &str),
) {
    let nested = |depth: usize| {
        let text = format!("{}a{}", level.0.repeat(depth), level.1.repeat(depth));
        on_a_small_stack(|| parse_expression(&text, &Settings::default()).map(drop))
    };
    nested(MAX_DEPTH - 1).unwrap();
    assert_eq!(nested(MAX_DEPTH).unwrap_err().condition(), "FAILED_TO_PARSE_TOO_COMPLEX");
}

const PIECES: &[&str] = &[
    "SELECT",
    "FROM",
    "VALUES",
    "WHERE",
    "GROUP BY",
    "AS",
    "IN",
    "IS",
    "NOT",
    "CASE",
    "WHEN",
    "JOIN",
    "LATERAL",
    "UNION",
    "WITH",
    "OVER",
    "INTERVAL",
    "DAY",
    "TO",
    "SET",
    "CAST",
    "IDENTIFIER",
    "trim",
    "struct",
    "array",
    "a",
    "r",
    "x",
    "1",
    "1e",
    ".5",
    "é",
    "'",
    "'a'",
    "'\\u",
    "\"",
    "`",
    "\\",
    "(",
    "(",
    ")",
    ")",
    "[",
    "]",
    ",",
    ".",
    ":",
    "::",
    ";",
    "*",
    "-",
    "--",
    "/*",
    "*/",
    "<",
    ">",
    ">>",
    "=",
    "->",
    "|",
    "|>",
    "!",
    "\n",
    " ",
    " ",
    " ",
    " ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_has_tokens_and_parses_or_fails_at_a_place(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14), gap in " ?") {
        let text = pieces.join(&gap);
        let tokens = tokenize(&text);
        let covered: String = tokens.iter().map(|token| &text[token.range.clone()]).collect();
        prop_assert_eq!(covered.replace(char::is_whitespace, ""), text.replace(char::is_whitespace, ""));
        prop_assert!(tokens.iter().rev().skip(1).all(|token| token.kind != TokenKind::Unclosed));

        let settings = Settings::default();
        let errors = [parse_statement(&text, &settings).err(), parse_expression(&text, &settings).err(), parse_schema(&text, &settings).err()];
        prop_assert!(errors.iter().flatten().filter_map(|error| error.span()).all(|span| text.get(span.range()).is_some()));
    }
}
