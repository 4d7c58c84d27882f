//! Replays each row-wise case through `Projection`, on more rows than a strip has and in other Arrow layouts.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, DictionaryArray, RecordBatch, StringViewArray, UInt32Array};
use arrow_schema::DataType;
use arrow_select::take::take;
use rstest::rstest;
use selex::{Projection, Session};
use selex_tests::one_batch;
use selex_types::layout::with_nulls;

use super::verdict::{Verdict, judge, outermost_tokens};
use super::{Case, case_files};

/// A strip is longer than a word of a bitmap, and is no multiple of one.
const STRIP: usize = 67;
const ROWS: usize = 2 * STRIP + 9;

#[rstest]
#[case::sliced_with_rubbish_under_nulls(sliced)]
#[case::dictionaries(dictionary)]
#[case::views(views)]
fn row_wise_cases_hold_on_long_columns(#[case] lay_out: fn(&ArrayRef) -> ArrayRef) {
    let (mut replayed, mut wrong) = (0, Vec::new());
    for case in case_files().into_iter().flat_map(|(_, cases)| cases) {
        let Some(replay) = Replay::of(&case) else { continue };
        replayed += 1;
        if let Err(difference) = replay.check(&case, lay_out)
            && judge(&case, case.frame(&[])) == Verdict::Exact
        {
            wrong.push(format!("{} {:?}\n  {difference}", case.sql, case.conf));
        }
    }
    assert!(replayed > 10_000 || std::env::var_os("SELEX_CASES").is_some(), "only {replayed} cases were replayed");
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
}

struct Replay {
    session: Session,
    input: RecordBatch,
    projection: Projection,
}

impl Replay {
    /// The replay of a case of the form `SELECT items FROM VALUES ... AS t(columns)`, if a projection takes its items.
    fn of(case: &Case) -> Option<Replay> {
        let tokens: Vec<_> = outermost_tokens(&case.sql).collect();
        let from = tokens.windows(2).position(|pair| pair[0].1 == "FROM" && pair[1].1 == "VALUES")?;
        let is_plain = tokens[0].1 == "SELECT"
            && tokens[1].1 != "DISTINCT"
            && tokens[tokens.len() - 2].1 == "AS"
            && case.sql.ends_with(')');
        let has_one_table = tokens.iter().filter(|(_, text)| *text == "VALUES").count() == 1;
        (is_plain && has_one_table && case.setup.is_empty()).then_some(())?;

        let commas = tokens[..from].iter().filter(|(_, text)| *text == ",").map(|(start, _)| *start);
        let ends: Vec<usize> = ["SELECT".len() - 1].into_iter().chain(commas).chain([tokens[from].0]).collect();
        let items = ends.windows(2).map(|pair| &case.sql[pair[0] + 1..pair[1]]);
        let session = case.session().ok()?;
        let input = one_batch(&session.sql(&format!("SELECT * {}", &case.sql[tokens[from].0..])).ok()?).ok()?;
        let builder = Projection::builder(input.schema()).conf("selex.batchSize", STRIP);
        let projection =
            case.conf.iter().fold(builder, |builder, (key, value)| builder.conf(key, value)).compile(items).ok()?;
        projection.is_deterministic().then_some(Replay { session, input, projection })
    }

    fn check(&self, case: &Case, lay_out: fn(&ArrayRef) -> ArrayRef) -> Result<(), String> {
        let columns = self.input.schema_ref().fields().iter().zip(self.input.columns()).map(|(field, column)| {
            let column = lay_out(column);
            (field.as_ref().clone().with_data_type(column.data_type().clone()), column)
        });
        let (fields, columns): (Vec<_>, _) = columns.unzip();
        let input = RecordBatch::try_new(Arc::new(arrow_schema::Schema::new(fields)), columns).unwrap();
        // The short run is the measure. It has been judged against Spark, and takes the same way out through Arrow.
        let texts = |output: RecordBatch| {
            output.columns().iter().try_for_each(|column| column.to_data().validate_full())?;
            self.session.from_batch(output)?.texts()
        };
        let expected = case.frame(&[]).and_then(|frame| one_batch(&frame)).and_then(texts);
        let (found, expected) = match (self.projection.evaluate(&input).and_then(texts), expected) {
            (Ok(found), Ok(expected)) => (found, expected),
            (Err(found), Err(expected))
                if found.condition() == expected.condition() && found.condition() != "INVALID_ARROW_DATA" =>
            {
                return Ok(());
            }
            (found, expected) => return Err(format!("{:?}, not {:?}", found.err(), expected.err())),
        };
        match found.iter().zip(expected.iter().cycle()).enumerate().find(|(_, (found, expected))| found != expected) {
            Some((row, (found, expected))) => Err(format!("row {row} is {found:?}, not {expected:?}")),
            None => {
                if found.len() == ROWS {
                    Ok(())
                } else {
                    Err(format!("{} rows", found.len()))
                }
            }
        }
    }
}

/// The rows of `column` over and over.
fn cycle(column: &ArrayRef) -> impl Iterator<Item = u32> + Clone + use<> {
    (0..column.len() as u32).cycle().take(ROWS)
}

/// A slice of a longer column, in which another row's value lies under each NULL.
fn sliced(column: &ArrayRef) -> ArrayRef {
    const SKIPPED: usize = 3;
    let rows = || [0; SKIPPED].into_iter().chain(cycle(column)).chain([0]);
    let rubbish = (0..column.len()).rfind(|&row| column.is_valid(row)).unwrap_or(0) as u32;
    let picks: UInt32Array = rows().map(|row| if column.is_null(row as usize) { rubbish } else { row }).collect();
    let nulls = rows().map(|row| column.is_valid(row as usize)).collect();
    with_nulls(&take(column, &picks, None).unwrap(), Some(nulls)).slice(SKIPPED, ROWS)
}

fn dictionary(column: &ArrayRef) -> ArrayRef {
    let keys: UInt32Array = cycle(column).map(|row| column.is_valid(row as usize).then_some(row)).collect();
    Arc::new(DictionaryArray::new(keys, column.clone()))
}

fn views(column: &ArrayRef) -> ArrayRef {
    let long = take(column, &cycle(column).collect::<UInt32Array>(), None).unwrap();
    match long.data_type() {
        DataType::Utf8 => Arc::new(StringViewArray::from(long.as_string::<i32>())),
        DataType::Binary => Arc::new(BinaryViewArray::from(long.as_binary::<i32>())),
        _ => long,
    }
}
