//! The seed of a random function.

use std::hash::{BuildHasher, RandomState};
use std::process;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

#[derive(Clone)]
pub(super) enum Seed {
    /// The seed that the call names.
    Given(i64),
    /// A seed that is drawn once in each process. So a frame gives the same rows each time that it runs, as in Spark,
    /// and forked workers do not repeat each other.
    Drawn(Arc<Mutex<Draw>>),
}

pub(super) struct Draw {
    process: u32,
    value: i64,
}

impl Seed {
    pub(super) fn drawn() -> Seed {
        Seed::Drawn(Arc::new(Mutex::new(Draw::new())))
    }

    /// The value of the seed in this process.
    pub(super) fn value(&self) -> i64 {
        match self {
            Seed::Given(value) => *value,
            Seed::Drawn(draw) => {
                let mut draw = draw.lock().unwrap_or_else(PoisonError::into_inner);
                if draw.process != process::id() {
                    *draw = Draw::new();
                }
                draw.value
            }
        }
    }
}

impl Draw {
    /// A fork copies the keys of `RandomState`, so the process and the time are hashed too.
    fn new() -> Draw {
        let process = process::id();
        Draw { process, value: RandomState::new().hash_one((process, SystemTime::now())) as i64 }
    }
}
