//! Runs the golden SQL files.

// The files are in the format of `selex test`, so the shell's own code writes them.
#[path = "../../crates/selex-cli/src/golden_folder.rs"]
mod golden_folder;
#[path = "../../crates/selex-cli/src/statements.rs"]
mod statements;
#[path = "../../crates/selex-cli/src/transcript.rs"]
mod transcript;

use std::fs;

use rstest::rstest;
use selex::Session;
use selex_tests::{assert_golden, repository};

#[rstest]
fn golden_files_give_their_recorded_output(#[values("sql-examples", "tests/golden")] folder: &str) {
    let paths = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "sql")).collect();
    assert!(!scripts.is_empty());
    for script in scripts {
        let session = Session::new();
        let warehouse = tempfile::tempdir().unwrap();
        session.set_default_warehouse(warehouse.path().to_str().unwrap());
        let output = transcript::transcript(&transcript::answers(&session, &script).unwrap());
        assert_golden(&script.with_extension("sql.out"), &output);
    }
}
