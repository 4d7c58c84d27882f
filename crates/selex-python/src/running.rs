//! Running the engine without the GIL, and stopping it at Ctrl-C.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::errors::Result;

/// Taking the GIL more often than this would slow down other Python threads, and the query.
const INTERVAL: Duration = Duration::from_millis(50);

/// The query that this thread has started.
struct Watch {
    session: selex::Session,
    checked: Instant,
    interrupt: Option<PyErr>,
}

thread_local! {
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
}

/// Runs `work` while other Python threads go on. If a signal handler raises, the session's queries are cancelled.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    session: &selex::Session,
    work: impl FnOnce() -> selex::Result<T> + Send,
) -> Result<T> {
    let outer = WATCH.replace(Some(Watch { session: session.clone(), checked: Instant::now(), interrupt: None }));
    let outcome = py.detach(work);
    match WATCH.replace(outer).and_then(|watch| watch.interrupt) {
        Some(interrupt) => Err(interrupt.into()),
        None => Ok(outcome?),
    }
}

/// The heartbeat of every session. Python's signal handlers run only when the thread that called asks for them.
pub(crate) fn check_signals() {
    let is_due = |watch: &mut Watch| watch.interrupt.is_none() && watch.checked.elapsed() >= INTERVAL;
    if let Some(mut watch) = WATCH.with_borrow_mut(|watch| watch.take_if(is_due)) {
        watch.interrupt = Python::attach(|py| py.check_signals()).err();
        watch.checked = Instant::now();
        if watch.interrupt.is_some() {
            watch.session.cancel();
        }
        WATCH.set(Some(watch));
    }
}
