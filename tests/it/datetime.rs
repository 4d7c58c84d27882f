//! Long columns of dates and timestamps: the fast paths must agree with the general ones, and with plain counting.

use rstest::rstest;
use selex_tests::{session, shown};

/// Seeded instants `t` from 1850 to 2250, which is past both ends of a zone's table, with some NULLs.
const INSTANTS: &str = "SELECT if(id % 50 = 7, NULL, timestamp_micros(pmod(xxhash64(id), 12622780800000000) - 3786825600000000)) AS t FROM range(3000)";

/// Checks that `property` is true of every row of `rows`.
fn assert_holds(zone: &str, rows: &str, property: &str) {
    let session = session();
    session.set_conf("spark.sql.session.timeZone", zone).unwrap();
    let exceptions = session.sql(&format!("SELECT * FROM ({rows}) WHERE ({property}) IS NOT TRUE LIMIT 3")).unwrap();
    assert_eq!(shown(&exceptions).unwrap(), "", "{property}");
}

#[rstest]
fn each_day_follows_the_one_before(#[values(i32::MIN, -720_000, -26_000, 10_000, i32::MAX - 1500)] first: i32) {
    let days = format!(
        "SELECT date_from_unix_date({first} + id) AS a, date_from_unix_date({first} + id + 1) AS b FROM range(1500)"
    );
    let february = "if(year(a) % 4 = 0 AND (year(a) % 100 <> 0 OR year(a) % 400 = 0), 29, 28)";
    let length = format!("array(31, {february}, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)[month(a) - 1]");
    let next = format!(
        "CASE WHEN day(a) < {length} THEN array(year(a), month(a), day(a) + 1, dayofyear(a) + 1) \
         WHEN month(a) < 12 THEN array(year(a), month(a) + 1, 1, dayofyear(a) + 1) ELSE array(year(a) + 1, 1, 1, 1) END"
    );
    assert_holds("UTC", &days, &format!("array(year(b), month(b), day(b), dayofyear(b)) = {next}"));
    assert_holds(
        "UTC",
        &days,
        "make_date(year(a), month(a), day(a)) = a AND date(string(a)) = a AND weekday(b) = (weekday(a) + 1) % 7",
    );
}

/// A zone id takes a pattern off the fast way of writing, and an optional part that is absent off the fast way of reading.
#[rstest]
fn fast_patterns_agree_with_the_general_ones(
    #[values("Europe/London", "Australia/Lord_Howe")] zone: &str,
    #[values(
        "yyyy-MM-dd HH:mm",
        "yyyyMMddHHmmss",
        "dd/MMM/yy:HH:mm:ss Z",
        "yyyy-MM-dd HH:mm:ss[.SSS][XXX]",
        "ss.SSSSSSSS mm HH",
        "yyyy年MM月dd日 --- --- --- --- ---",
        "MMMM d, y G (D) h:mm a O"
    )]
    pattern: &str,
) {
    let texts = format!("SELECT t, date_format(t, '{pattern}') AS text FROM ({INSTANTS})");
    assert_holds(zone, &texts, &format!("(text || '{zone}') <=> date_format(t, '{pattern}VV')"));
    for text in ["text", "overlay(text, char(43 + pmod(hash(t), 17)), 1 + pmod(hash(t, 1), length(text)))"] {
        assert_holds(
            zone,
            &texts,
            &format!("try_to_timestamp({text}, '{pattern}') <=> try_to_timestamp({text}, '[?]{pattern}')"),
        );
    }
}

#[rstest]
fn instants_survive_text_and_wall_clocks(
    #[values("UTC", "-03:30", "Europe/Warsaw", "Africa/Casablanca", "Pacific/Apia")] zone: &str,
) {
    assert_holds(zone, INSTANTS, "timestamp(string(t) || date_format(t, 'XXXXX')) <=> t");
    assert_holds(zone, INSTANTS, "timestamp(' ' || string(t)) <=> timestamp(string(t))");
    assert_holds(zone, INSTANTS, "string(timestamp(string(t))) <=> string(t)");
    assert_holds(
        zone,
        INSTANTS,
        "date_format(t, 'y-M-d H:m') <=> (year(t) || '-' || month(t) || '-' || day(t) || ' ' || hour(t) || ':' || minute(t))",
    );
    assert_holds(zone, INSTANTS, "date(date_trunc('quarter', t)) <=> trunc(t, 'quarter')");
}

#[test]
fn the_clock_is_read_once_for_a_query() {
    let rows = session().sql("SELECT unix_micros(now()) + id * 0 FROM range(20000)").unwrap().texts().unwrap();
    assert!(rows.iter().all(|row| *row == rows[0]));
}

#[test]
fn deep_brackets_are_refused() {
    let error = shown(&session().sql("SELECT date_format(now(), repeat('[', 100000))").unwrap()).unwrap_err();
    assert!(error.message().contains("brackets nest"), "{}", error.condition());
}
