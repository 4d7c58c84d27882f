//! The interactive shell.

mod commands;
mod complete;
mod highlight;
mod syntax;

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use commands::MetaCommand;
use complete::SqlCompleter;
use highlight::SqlHighlighter;
use reedline::{
    ColumnarMenu, DefaultHinter, EditCommand, Emacs, FileBackedHistory, InputMode, KeyCode, KeyModifiers, MenuBuilder,
    Prompt, PromptEditMode, PromptHistorySearch, Reedline, ReedlineEvent, ReedlineMenu, Signal, ValidationResult,
    Validator,
};
use selex::{Result, Session};

use crate::print::{Printer, write_failed, write_out};
use crate::report::{Failure, has_colours};
use crate::script::print_results;
use crate::statements::Script;
use crate::watch::cancel_on_interrupt;

const HISTORY_LINES: usize = 5000;
const MENU: &str = "completions";

/// Reads and runs statements until the user leaves. An error ends only its statement.
pub(crate) fn run(session: &Session, printer: Printer) -> Result<()> {
    let mut editor = editor(session);
    let mut printer = Printer { is_timed: true, is_interactive: true, ..printer };
    cancel_on_interrupt(session, true);
    write_out(concat!("selex ", env!("CARGO_PKG_VERSION"), ". End a statement with `;`. Type `help` for help.\n"))?;
    loop {
        let outcome = match editor.read_line(&Shell).map_err(write_failed)? {
            Signal::Success(text) => match MetaCommand::parse(&text) {
                Some(MetaCommand::Quit) => return Ok(()),
                Some(command) => command.run(session, &mut printer).map_err(Failure::from),
                None => print_results(session, Script { path: None, text }, &printer),
            },
            Signal::CtrlD => return Ok(()),
            _ => Ok(()),
        };
        // The history is saved after each statement, so that a shell that is killed keeps it.
        _ = editor.sync_history();
        if let Err(failure) = outcome {
            failure.report();
        }
        // A prompt may wait for hours, and the allocator gives freed memory back only when it is called.
        // SAFETY: any thread may call this at any time, and it touches only memory that is free.
        unsafe { mimalloc::sys::mi_collect(true) };
    }
}

fn editor(session: &Session) -> Reedline {
    let mut keys = reedline::default_emacs_keybindings();
    let complete = vec![ReedlineEvent::Menu(MENU.to_owned()), ReedlineEvent::MenuNext];
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, ReedlineEvent::UntilFound(complete));
    keys.add_binding(KeyModifiers::ALT, KeyCode::Enter, ReedlineEvent::Edit(vec![EditCommand::InsertNewline]));
    // The columns to complete come from a FROM clause, which mostly follows the cursor.
    let menu = ColumnarMenu::default().with_name(MENU).with_marker("").with_input_mode(InputMode::FullBuffer);
    let colours = has_colours(&io::stdout());
    let mut editor = Reedline::create()
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_validator(Box::new(Shell))
        .with_highlighter(Box::new(SqlHighlighter))
        .with_completer(Box::new(SqlCompleter::new(session)))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .with_ansi_colors(colours)
        .use_bracketed_paste(true);
    if colours {
        editor = editor.with_hinter(Box::new(DefaultHinter::default().with_style(nu_ansi_term::Style::new().dimmed())));
    }
    match history_path().and_then(|path| FileBackedHistory::with_file(HISTORY_LINES, path).ok()) {
        Some(history) => editor.with_history(Box::new(history)),
        None => editor,
    }
}

fn history_path() -> Option<PathBuf> {
    let usual = || Some(std::env::home_dir()?.join(".selex_history"));
    std::env::var_os("SELEX_HISTORY").map(PathBuf::from).or_else(usual)
}

/// Draws the prompt, and decides whether Enter runs the text or starts another line.
struct Shell;

impl Validator for Shell {
    fn validate(&self, text: &str) -> ValidationResult {
        if MetaCommand::parse(text).is_some() || selex_parser::is_complete(text) {
            ValidationResult::Complete
        } else {
            ValidationResult::Incomplete
        }
    }
}

impl Prompt for Shell {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        "selex> ".into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "  ...> ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!("(search: {}) ", search.term).into()
    }
}
