//! The `selex` command.

mod pipe;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Apache Spark's SQL expressions, with no JVM.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Answers one JSON request per line, for test harnesses.
    Pipe,
}

fn main() -> ExitCode {
    match Arguments::parse().command {
        Command::Pipe => pipe::serve(&selex::Session::new()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    }
}
