//! Watches over long work: a progress bar, and Ctrl-C.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use selex::filesystem::UnfinishedWrites;
use selex::{Progress, Session};
use selex_types::printable;

use crate::report::note;

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

/// A progress bar on standard error, if that is a terminal. Dropping it wipes it.
pub(crate) struct Bar {
    pub(crate) started: Instant,
    drawing: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Bar {
    pub(crate) fn start(session: &Session) -> Bar {
        let drawing = session.progress().ok().filter(|_| io::stderr().is_terminal()).and_then(|progress| {
            progress.restart(0);
            let (stop, stopped) = mpsc::channel();
            thread::Builder::new().spawn(move || draw(&progress, &stopped)).ok().map(|thread| (stop, thread))
        });
        Bar { started: Instant::now(), drawing }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.drawing.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

fn draw(progress: &Progress, stopped: &mpsc::Receiver<()>) {
    let (bar, mut wait) = (ProgressBar::no_length(), PATIENCE);
    while stopped.recv_timeout(std::mem::replace(&mut wait, REFRESH)) == Err(RecvTimeoutError::Timeout) {
        let (done, total) = progress.bytes();
        let template = match total {
            Some(_) => "{wide_bar} {percent}% of {total_bytes}, {elapsed}",
            None if done > 0 => "{spinner} {bytes} read, {elapsed}",
            None => "{spinner} {elapsed}",
        };
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.update(|state| {
            state.set_len(total.unwrap_or(done));
            state.set_pos(done);
        });
    }
    if bar.length().is_some() {
        bar.finish_and_clear();
    }
}

/// Passes on what the reading of files has noticed.
pub(crate) fn warn(session: &Session) {
    let notes = session.progress().map(|progress| progress.take_notes()).unwrap_or_default();
    notes.iter().for_each(|text| note(&format!("warning: {}", printable(text, ""))));
}

/// Makes Ctrl-C cancel the session's queries, which lets them remove what they had begun to write.
///
/// Unless the process `stays`, a second Ctrl-C ends it, as it may be waiting for input that never comes.
pub(crate) fn cancel_on_interrupt(session: &Session, stays: bool) {
    let (session, mut is_repeated) = (session.clone(), false);
    let writes = UnfinishedWrites::track();
    #[cfg(unix)]
    discard_on_termination(writes);
    _ = ctrlc::set_handler(move || {
        if std::mem::replace(&mut is_repeated, !stays) {
            writes.discard();
            std::process::exit(130);
        }
        session.cancel();
    });
}

/// Makes SIGTERM remove what the process has begun to write, before it ends the process as usual.
#[cfg(unix)]
fn discard_on_termination(writes: UnfinishedWrites) {
    let Ok(mut signals) = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM]) else { return };
    _ = thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            writes.discard();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}
