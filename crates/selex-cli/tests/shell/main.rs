//! Tests that run the binary, in one test binary so that they link once.

mod bad_cells;
mod commands;
mod golden;
mod select;
mod steps;
mod suggest;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod writers;

use std::io::Write;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const SELEX: &str = env!("CARGO_BIN_EXE_selex");

/// A temporary folder to run in.
struct Shell(TempDir);

struct Outcome {
    status: i32,
    out: String,
    err: String,
}

impl Shell {
    fn with_files(files: &[(&str, &str)]) -> Shell {
        let shell = Shell(TempDir::new().unwrap());
        for (name, text) in files {
            shell.write(name, text);
        }
        shell
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("TZ", "UTC").env("SELEX_HISTORY", self.0.path().join(".history"));
        command
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_on("", arguments)
    }

    fn run_on(&self, input: &str, arguments: &[&str]) -> Outcome {
        let mut command = self.command(SELEX);
        let piped = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }
}

impl Outcome {
    /// What a run that must have succeeded quietly printed.
    #[track_caller]
    fn printed(self) -> String {
        assert_eq!((self.status, self.err.as_str()), (0, ""));
        self.out
    }

    #[track_caller]
    fn assert_failed(&self, words: &[&str]) {
        assert!(self.status == 1 && words.iter().all(|word| self.err.contains(word)), "{}: {}", self.status, self.err);
    }
}
