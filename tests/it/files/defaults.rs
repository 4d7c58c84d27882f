//! `selex.files.defaults=spark`. The expected values are those of Spark 4.3.

use rstest::rstest;
use selex::{Result, Session};
use selex_tests::session;

use super::{Folder, described, read};

fn like_spark() -> Session {
    let session = session();
    session.set_conf("selex.files.defaults", "spark").unwrap();
    session
}

#[rstest]
#[case(
    "",
    "a;b,c\n\"x\\\"y\",\"\"\n\"p\"q,1\n\n\"m\nn\",2\n1,2,3\n",
    r#"a;b, c: x"y, NULL; "p"q, 1; m, NULL; n", 2; 1, 2"#
)]
#[case("multiLine", "a,b\n\"m\nn\",2\n", "a, b: m\nn, 2")]
#[case("", "a\n1\n\n2\n", "a: 1; 2")]
#[case("", "a,b\n,\n1,2,\n", "a, b: NULL, NULL; 1, 2")]
#[case("", "sep=;\na;b\n", "sep=;: a;b")]
#[case("inferSchema", "zip\n00501\n", "zip: 501")]
fn reads_csv(#[case] flag: &str, #[case] content: &str, #[case] expected: &str) {
    let reader = like_spark().read().option("header", true).options(flag.split_whitespace().map(|name| (name, true)));
    assert_eq!(read(reader, "t.csv", content).unwrap(), expected);
}

#[test]
fn binds_by_position_and_keeps_bad_records() -> Result<()> {
    let folder = Folder::new();
    folder.file("1.csv", "a,b\n1,\"1,5\"\n");
    folder.file("2.csv", "b,a\nx,4\n");
    let reader = like_spark().read().option("header", true);
    assert_eq!(described(&reader.clone().csv(folder.path(""))?)?, "a, b: 1, 1,5; x, 4");
    assert_eq!(described(&reader.schema("b INT, a DECIMAL(5,1)").csv(folder.path(""))?)?, "b, a: 1, 15.0; NULL, 4.0");
    assert_eq!(described(&folder.sql(&like_spark(), "FROM csv.`$/2.csv`")?)?, "_c0, _c1: b, a; x, 4");
    assert_eq!(read(like_spark().read().schema("a INT"), "t.json", "{\"a\":1}\n{\n")?, "a: 1; NULL");
    assert_eq!(read(like_spark().read().schema("a TINYINT"), "t.json", "{\"a\":200} x\n")?, "a: -56");
    Ok(())
}

#[test]
fn writes_csv() -> Result<()> {
    let folder = Folder::new();
    let query =
        r#"SELECT ' a ' `x;y`, 'q"r' b, 's;t' c, '' d, string(NULL) e, TIMESTAMP '2020-01-01 00:00:00.123456' f"#;
    like_spark().sql(query)?.write().option("header", true).csv(folder.path("t.tsv"))?;
    assert_eq!(folder.only_part("t.tsv"), "x;y,b,c,d,e,f\na,\"q\\\"r\",s;t,\"\",,2020-01-01T00:00:00.123Z\n");
    like_spark().sql("VALUES ('a'), (NULL), ('')")?.write().csv(folder.path("one"))?;
    assert_eq!(folder.only_part("one"), "a\n\"\"\n");
    Ok(())
}
