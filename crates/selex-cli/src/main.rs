//! The `selex` command: a thin skin on the crate of that name.

mod arguments;
mod golden;
mod pipe;
mod print;
mod rejects;
mod repl;
mod report;
mod script;
mod select;
mod selection;
mod table;
mod transcript;
mod watch;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use arguments::{Arguments, Command, Format};
use clap::{CommandFactory, Parser};
use print::{Printer, write_out};
use report::Failure;
use script::Script;
use selex::Session;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.exit(),
    }
}

fn run(arguments: Arguments) -> Result<(), Failure> {
    let new_session = || -> selex::Result<Session> {
        let session = Session::new();
        for (key, value) in &arguments.conf {
            session.set_conf(key, value)?;
        }
        Ok(session)
    };
    let session = new_session()?;
    let printer = Printer::new(arguments.format.unwrap_or(Format::Table), arguments.max_rows);
    match &arguments.command {
        Some(Command::Select(select)) => {
            let outcome = select::select(&session, select, select.format.or(arguments.format), arguments.max_rows);
            outcome.map_err(|error| Failure::in_select(error, select.rejects.is_some()))?;
        }
        Some(Command::Schema(schema)) => select::schema(&session, schema)?,
        Some(Command::Check(check)) => select::check(&session, check)?,
        Some(Command::Test { paths, update }) => golden::test(paths, *update, &new_session)?,
        Some(Command::Pipe) => pipe::serve(&session).map_err(print::write_failed)?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "selex", &mut script);
            write_out(&String::from_utf8_lossy(&script))?;
        }
        None if !arguments.scripts.is_empty() || !arguments.execute.is_empty() => {
            for path in &arguments.scripts {
                Script::read(path)?.run(&session, &printer)?;
            }
            for sql in &arguments.execute {
                Script::typed(sql).run(&session, &printer)?;
            }
        }
        None if io::stdin().is_terminal() => repl::run(&session, printer)?,
        None => Script::read("-".as_ref())?.run(&session, &printer)?,
    }
    Ok(())
}
