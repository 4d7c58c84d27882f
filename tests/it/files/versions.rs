//! Files that change while they are read.

use std::sync::{Arc, Mutex};

use rstest::rstest;
use selex::{DataFrame, Error, Session};
use selex_tests::{session, shown};

use super::{Folder, assert_fails, reader};

/// A session that reads no batch before it is asked for it.
fn one_thread() -> Session {
    let session = session();
    session.set_conf("selex.threads", 1).unwrap();
    session
}

fn publish(folder: &Folder, name: &str, version: i32) {
    let rows = session().sql(&format!("SELECT {version} AS v, id FROM range(100000)")).unwrap();
    rows.write().mode("overwrite").save(folder.path(name)).unwrap();
}

/// The rows of `frame`, if `disturb` is called after its first batch.
fn read_around(frame: &DataFrame, disturb: impl FnOnce()) -> selex::Result<DataFrame> {
    let mut stream = frame.stream()?;
    let first = stream.next().unwrap()?;
    disturb();
    let rest: Vec<_> = stream.collect::<Result<_, _>>().map_err(Error::from)?;
    session().from_batches(first.schema(), [first].into_iter().chain(rest))
}

#[rstest]
fn a_file_that_is_replaced_is_read_to_its_old_end(#[values("t.parquet", "t.arrow", "t.json")] name: &str) {
    let folder = Folder::new();
    publish(&folder, name, 1);
    let frame = one_thread().read().load(folder.path(name)).unwrap();
    let rows = read_around(&frame, || publish(&folder, name, 2)).unwrap();
    assert_eq!(shown(&rows.select_expr(["count(*)", "max(v)"]).unwrap()).unwrap(), "100000, 1");
    assert_eq!(shown(&frame.select_expr(["min(v)"]).unwrap()).unwrap(), "2");
}

#[test]
fn a_file_that_is_truncated_fails() {
    let folder = Folder::new();
    let line = format!("{}\n", "x".repeat(999));
    let path = folder.file("t.csv", line.repeat(40_000));
    let frame = one_thread().read().csv(&path).unwrap();
    let truncate = || std::fs::File::options().write(true).open(&path).unwrap().set_len(30_000_000).unwrap();
    assert_fails(read_around(&frame, truncate), &["t.csv", "changed while it was being read"]);
}

#[test]
fn a_folder_is_never_a_mix_of_old_and_new_files() {
    let folder = Folder::new();
    folder.file("1.csv", "v\nold\n");
    folder.file("2.csv", "v\nold\n");
    let frame = reader("").load(folder.path("")).unwrap();
    folder.file("2.csv", "v\nnewer\n");
    assert_fails(shown(&frame), &["2.csv", "changed since its folder was listed"]);
}

#[test]
fn a_listener_is_told_of_all_the_bytes() {
    let folder = Folder::new();
    let session = session();
    let latest = Arc::new(Mutex::new(None));
    let shared = latest.clone();
    session.on_read_progress(move |done, total| *shared.lock().unwrap() = Some((done, total)));
    session.read().csv(folder.file("t.csv", "1\n2\n")).unwrap().count().unwrap();
    assert_eq!(*latest.lock().unwrap(), Some((4, Some(4))));
}
