//! Running the engine without the GIL, and stopping it at Ctrl-C or when Python exits.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use selex_types::condition::QUERY_CANCELLED;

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
    let is_due = WATCH.with_borrow_mut(|watch| {
        let due = watch.as_mut().filter(|watch| watch.checked.elapsed() >= INTERVAL);
        due.map(|watch| watch.checked = Instant::now()).is_some()
    });
    if is_due && let Err(error) = Python::attach(|py| py.check_signals()) {
        interrupt(error);
    }
}

/// Stops this thread's query if a UDF has raised `KeyboardInterrupt` or `SystemExit`, which are not about its row.
pub(crate) fn check_raised(py: Python<'_>, error: &PyErr) {
    if !error.is_instance_of::<PyException>(py) {
        interrupt(error.clone_ref(py));
    }
}

fn interrupt(error: PyErr) {
    WATCH.with_borrow_mut(|watch| {
        if let Some(watch) = watch {
            watch.session.cancel();
            watch.interrupt.get_or_insert(error);
        }
    });
}

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static CALLBACKS: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` with the GIL, on any thread of a query. One may still be at work when its query has ended.
pub(crate) fn call_back<T, E: From<selex::Error>>(work: impl FnOnce(Python<'_>) -> Result<T, E>) -> Result<T, E> {
    CALLBACKS.fetch_add(1, SeqCst);
    let outcome = match IS_EXITING.load(SeqCst) {
        true => Err(selex::Error::new(QUERY_CANCELLED, "Python is exiting.").into()),
        false => Python::attach(work),
    };
    CALLBACKS.fetch_sub(1, SeqCst);
    outcome
}

/// For `atexit`. Python would end a thread that is inside a callback in a way that aborts the process.
#[pyfunction]
pub(crate) fn finish_callbacks(py: Python<'_>) {
    const PATIENCE: Duration = Duration::from_secs(5);
    IS_EXITING.store(true, SeqCst);
    let start = Instant::now();
    while CALLBACKS.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        py.detach(|| std::thread::sleep(Duration::from_millis(1)));
    }
}
