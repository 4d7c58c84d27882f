//! A session's cached frames.
//!
//! An action first computes the cached frames that its query reads, and then plans the query over their rows. So the
//! optimizer knows their sizes, and does not look at the steps that made them.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use selex_executor::{CachedRows, Execution};
use selex_planner::{CacheKey, Operator, Plan, prepare};
use selex_types::condition::QUERY_CANCELLED;
use selex_types::{Result, with_stack};

use super::Session;
use crate::StorageLevel;

pub(super) struct CachedFrame {
    key: CacheKey,
    level: StorageLevel,
    /// It is locked while the rows are computed, so that two actions get the same ones.
    rows: Mutex<Option<CachedRows>>,
    /// How much of the rows is in memory.
    bytes: AtomicUsize,
}

/// What to do about a cached frame whose rows have not been computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unfilled {
    Compute,
    /// If that fails, the query goes on without them.
    TryToCompute,
    Ignore,
}

impl Unfilled {
    /// For an action on `plan`. Under a limit, Spark does not get to a bad row in a later partition.
    pub(crate) fn for_action(mut plan: &Plan) -> Unfilled {
        while let Operator::Project { input, .. } = plan.operator() {
            plan = input;
        }
        if matches!(plan.operator(), Operator::Limit { .. }) { Unfilled::TryToCompute } else { Unfilled::Compute }
    }
}

impl CachedFrame {
    fn new(key: CacheKey, level: StorageLevel) -> Arc<CachedFrame> {
        Arc::new(CachedFrame { key, level, rows: Mutex::default(), bytes: AtomicUsize::new(0) })
    }
}

/// A plan may hold a host's data or functions, so none is dropped while the session is locked.
impl Session {
    /// Caches the table or view `name`, as [`DataFrame::persist`](crate::DataFrame::persist) does.
    pub fn cache_table(&self, name: &str, level: StorageLevel) -> Result<()> {
        self.table(name)?.persist(level);
        Ok(())
    }

    /// Frees the cached rows of the table or view `name`, if it has any.
    pub fn uncache_table(&self, name: &str) -> Result<()> {
        self.table(name)?.unpersist();
        Ok(())
    }

    /// Has the next action compute the table or view `name` again if it is cached, and any cached frame that reads its files.
    pub fn refresh_table(&self, name: &str) -> Result<()> {
        self.refresh_plan(&self.table(name)?.relation.plan);
        Ok(())
    }

    pub(super) fn refresh_plan(&self, plan: &Plan) {
        #[cfg(feature = "files")]
        self.refresh_files_of(plan);
        let key = CacheKey::new(plan);
        self.drop_cached_rows(&|cached| *cached == key);
    }

    /// Frees the rows of all cached frames, which are then no longer cached.
    pub fn clear_cache(&self) {
        let _dropped = mem::take(&mut self.state().cached);
    }

    pub(crate) fn cache_plan(&self, plan: &Plan, level: StorageLevel) {
        let frame = CachedFrame::new(CacheKey::new(plan), level);
        let mut state = self.state();
        if (level.use_memory || level.use_disk) && state.cached.iter().all(|known| known.key != frame.key) {
            state.cached.push(frame);
        }
    }

    pub(crate) fn uncache_plan(&self, plan: &Plan) {
        if self.state().cached.is_empty() {
            return;
        }
        let key = CacheKey::new(plan);
        self.uncache_plans(&|cached| *cached == key);
    }

    pub(super) fn uncache_plans(&self, is_dropped: &dyn Fn(&CacheKey) -> bool) {
        let _dropped = Vec::from_iter(self.state().cached.extract_if(.., |frame| is_dropped(&frame.key)));
    }

    pub(crate) fn storage_level(&self, plan: &Plan) -> StorageLevel {
        let key = CacheKey::new(plan);
        self.state().cached.iter().find(|frame| frame.key == key).map_or(StorageLevel::NONE, |frame| frame.level)
    }

    /// Frees the rows of the frames that are `stale`. They stay cached, and the next action computes them again.
    pub(super) fn drop_cached_rows(&self, is_stale: &dyn Fn(&CacheKey) -> bool) {
        let frames = self.state().cached.clone();
        for stale in frames.iter().filter(|frame| is_stale(&frame.key)) {
            if let Some(frame) = self.state().cached.iter_mut().find(|frame| Arc::ptr_eq(frame, stale)) {
                *frame = CachedFrame::new(stale.key.clone(), stale.level);
            }
        }
    }

    /// `plan` as it will run in `execution`, over the rows of the cached frames that it reads.
    pub(crate) fn prepare(&self, plan: &Plan, execution: &Execution, unfilled: Unfilled) -> Result<Plan> {
        let frames = self.state().cached.clone();
        if frames.is_empty() {
            return prepare(plan, &execution.env);
        }
        let cache = Cache { session: self, execution, frames: &frames, unfilled };
        if unfilled != Unfilled::Ignore {
            cache.keep_within_limit()?;
        }
        prepare(&cache.reuse(plan, None)?, &execution.env)
    }
}

/// The cached frames as one query sees them.
struct Cache<'a> {
    session: &'a Session,
    execution: &'a Execution,
    frames: &'a [Arc<CachedFrame>],
    unfilled: Unfilled,
}

impl Cache<'_> {
    /// `plan` over the rows of the cached frames, but for the one that it is to `fill`.
    fn reuse(&self, plan: &Plan, fill: Option<&CacheKey>) -> Result<Plan> {
        let others = Vec::from_iter(self.frames.iter().filter(|frame| fill != Some(&frame.key)));
        let keys = Vec::from_iter(others.iter().map(|frame| &frame.key));
        plan.reusing(&keys, &mut |position| match with_stack(|| self.rows_of(others[position])) {
            Err(error) if fill.is_none() && self.unfilled == Unfilled::TryToCompute && !error.is(QUERY_CANCELLED) => {
                Ok(None)
            }
            rows => rows,
        })
    }

    fn rows_of(&self, frame: &CachedFrame) -> Result<Option<Plan>> {
        let mut rows = frame.rows.lock().unwrap_or_else(PoisonError::into_inner);
        if rows.is_none() && self.unfilled != Unfilled::Ignore {
            let plan = self.session.with_current_files(&self.reuse(frame.key.plan(), Some(&frame.key))?)?;
            let most_bytes = if frame.level.use_memory { self.allowance().saturating_sub(self.bytes()) } else { 0 };
            let filled = self
                .execution
                .cache(&prepare(&plan, &self.execution.env)?.select(plan.output().to_vec()), most_bytes)?;
            frame.bytes.store(filled.bytes, Ordering::Relaxed);
            *rows = Some(filled);
        }
        Ok(rows.as_ref().map(|rows| rows.plan.clone()))
    }

    /// Moves the oldest frames to disk while all of them take too much, as they do once the limit has been lowered.
    fn keep_within_limit(&self) -> Result<()> {
        for frame in self.frames.iter().filter(|frame| frame.bytes.load(Ordering::Relaxed) > 0) {
            if self.bytes() <= self.allowance() {
                break;
            }
            if let Some(rows) = &mut *frame.rows.lock().unwrap_or_else(PoisonError::into_inner) {
                *rows = self.execution.cache(&rows.plan, 0)?;
                frame.bytes.store(0, Ordering::Relaxed);
            }
        }
        Ok(())
    }

    /// The memory that all cached frames may take. The rest is left to queries.
    fn allowance(&self) -> usize {
        self.execution.settings().memory_limit() / 2
    }

    fn bytes(&self) -> usize {
        self.frames.iter().map(|frame| frame.bytes.load(Ordering::Relaxed)).sum()
    }
}

#[cfg(not(feature = "files"))]
impl Session {
    fn with_current_files(&self, plan: &Plan) -> Result<Plan> {
        Ok(plan.clone())
    }
}
