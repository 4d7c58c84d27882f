//! Shows text that is taller than the terminal a page at a time.

use std::env;
use std::io::Write;
use std::process::{Command, Stdio};

use selex::Result;
use terminal_size::{Height, Width, terminal_size};

use crate::print::write_out;

/// The size of the terminal, in characters.
pub(crate) struct Screen {
    pub(crate) width: usize,
    /// A terminal that does not tell its size counts as endless.
    pub(crate) height: usize,
}

impl Screen {
    pub(crate) fn measure() -> Screen {
        match terminal_size() {
            Some((Width(width), Height(height))) => Screen { width: width.into(), height: height.into() },
            None => Screen { width: 80, height: usize::MAX },
        }
    }

    /// Whether `text` can be seen at once, above a footer and a prompt.
    pub(crate) fn holds(&self, text: &str) -> bool {
        text.lines().count() + 2 <= self.height
    }
}

/// Prints `text`, through the user's pager if it does not fit the screen and there is one.
pub(crate) fn page(text: &str) -> Result<()> {
    if Screen::measure().holds(text) {
        return write_out(text);
    }
    let Some(mut pager) = pager().and_then(|mut command| command.stdin(Stdio::piped()).spawn().ok()) else {
        return write_out(text);
    };
    if let Some(mut input) = pager.stdin.take() {
        // The user may leave the pager before it has read everything.
        _ = input.write_all(text.as_bytes());
    }
    _ = pager.wait();
    Ok(())
}

/// The command in `PAGER`, or else `less`. An empty one turns paging off, as does a terminal that cannot scroll.
fn pager() -> Option<Command> {
    if env::var("TERM").is_ok_and(|terminal| terminal == "dumb") {
        return None;
    }
    // These flags leave the text on the screen, and let Ctrl-C end the pager.
    let line = env::var("PAGER").unwrap_or_else(|_| "less -FKX".to_owned());
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next()?);
    command.args(words);
    Some(command)
}
