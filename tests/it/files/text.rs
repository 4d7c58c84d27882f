//! Lines of text.

use rstest::rstest;
use selex::Result;
use selex_tests::{session, shown};

use super::{Folder, assert_fails, read, reader};

#[rstest]
#[case("", "\u{FEFF}a\r\n\nb\rc", "value: a; ; b; c")]
#[case("lineSep=||", "a|||b\n||", "value: a; |b\n")]
#[case("wholetext=true", "a\r\nb\n", "value: a\r\nb\n")]
#[case("", "", "value: ")]
fn reads_lines(#[case] options: &str, #[case] content: &str, #[case] expected: &str) {
    assert_eq!(read(reader(options).format("text"), "t", content).unwrap(), expected);
}

#[test]
fn bad_bytes_are_malformed() {
    assert_fails(read(reader("").format("text"), "t", b"a\nb\xFF\n"), &["line 2", "`encoding`"]);
    assert_eq!(read(reader("mode=PERMISSIVE").format("text"), "t", b"b\xFF").unwrap(), "value: b\u{FFFD}");
}

#[test]
fn a_line_break_may_span_two_chunks() -> Result<()> {
    let folder = Folder::new();
    let path = folder.file("t", format!("{}\r\nb", "a".repeat((8 << 20) - 1)));
    assert_eq!(shown(&session().read().text(path)?.select_expr(["octet_length(value)"])?)?, "8388607; 1");
    Ok(())
}

#[test]
fn writes_and_appends_one_string_column() -> Result<()> {
    let folder = Folder::new();
    let session = session();
    let lines = session.sql("VALUES ('a,\"'), (NULL), ('')")?;
    lines.write().save(folder.path("t.txt"))?;
    assert_eq!(std::fs::read_to_string(folder.path("t.txt")).unwrap(), "a,\"\n\n\n");
    for _ in 0..2 {
        lines.write().mode("append").option("compression", "gzip").text(folder.path("parts"))?;
    }
    assert_eq!(session.read().text(folder.path("parts"))?.count()?, 6);
    for query in ["SELECT 1", "SELECT 'a', 'b'"] {
        assert_fails(session.sql(query)?.write().text(folder.path("other")), &["one STRING column"]);
    }
    Ok(())
}
