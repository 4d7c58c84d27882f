//! Keeping a frame's rows for later actions.

use super::DataFrame;

/// Where a cached frame keeps its rows, as in Spark.
///
/// Rows that do not fit in memory go to a spill file at any level, so that they are never computed again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StorageLevel {
    /// If this and `use_memory` are both false, nothing is cached.
    pub use_disk: bool,
    /// Without it, all rows go to a spill file.
    pub use_memory: bool,
    /// It only tunes a cluster.
    pub use_off_heap: bool,
    /// It only tunes a cluster.
    pub deserialized: bool,
    /// It only tunes a cluster.
    pub replication: u32,
}

impl StorageLevel {
    /// The level of a frame that is not cached.
    pub const NONE: StorageLevel =
        StorageLevel { use_disk: false, use_memory: false, use_off_heap: false, deserialized: false, replication: 1 };
    /// All rows go to a spill file.
    pub const DISK_ONLY: StorageLevel = StorageLevel { use_disk: true, ..StorageLevel::NONE };
    /// The level of [`DataFrame::cache`].
    pub const MEMORY_AND_DISK: StorageLevel =
        StorageLevel { use_memory: true, deserialized: true, ..StorageLevel::DISK_ONLY };
}

impl DataFrame {
    /// Has the session keep this frame's rows, from the next action that needs them until [`unpersist`](Self::unpersist).
    ///
    /// Every frame and view that is built on this one reads them, even one that was made before. They count against
    /// `selex.memoryLimit`. All cached frames take at most half of that, and their other rows go to a spill file. A write
    /// of this session to the files that the frame reads makes the next action compute it again, from the new files.
    ///
    /// ```
    /// let squares = selex::Session::new().range(0, 1000, 1)?.select_expr(["id * id AS square"])?.cache();
    /// assert_eq!(squares.filter("square < 10")?.count()?, 4);
    /// assert!(squares.is_cached() && !squares.unpersist().is_cached());
    /// # Ok::<(), selex::Error>(())
    /// ```
    pub fn cache(&self) -> DataFrame {
        self.persist(StorageLevel::MEMORY_AND_DISK)
    }

    /// Like [`cache`](Self::cache), at another level. A frame that is cached already keeps its level.
    pub fn persist(&self, level: StorageLevel) -> DataFrame {
        self.session.cache_plan(&self.relation.plan, level);
        self.clone()
    }

    /// Frees this frame's cached rows. A cached frame that was computed from them keeps its own.
    pub fn unpersist(&self) -> DataFrame {
        self.session.uncache_plan(&self.relation.plan);
        self.clone()
    }

    /// Whether this frame or an equal one is cached, even if its rows have not been computed yet.
    pub fn is_cached(&self) -> bool {
        self.storage_level() != StorageLevel::NONE
    }

    /// The level at which this frame or an equal one is cached.
    pub fn storage_level(&self) -> StorageLevel {
        self.session.storage_level(&self.relation.plan)
    }
}
