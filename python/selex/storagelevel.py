"""Where `DataFrame.persist` keeps rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

__all__ = ["StorageLevel"]


@dataclass(frozen=True, repr=False)
class StorageLevel:
    """Rows stay in memory if `useMemory` is set and they fit. At any level but `NONE`, the others are spilled."""

    useDisk: bool
    useMemory: bool
    useOffHeap: bool
    deserialized: bool
    replication: int = 1

    NONE: ClassVar[StorageLevel]
    DISK_ONLY: ClassVar[StorageLevel]
    DISK_ONLY_2: ClassVar[StorageLevel]
    DISK_ONLY_3: ClassVar[StorageLevel]
    MEMORY_ONLY: ClassVar[StorageLevel]
    MEMORY_ONLY_2: ClassVar[StorageLevel]
    MEMORY_AND_DISK: ClassVar[StorageLevel]
    MEMORY_AND_DISK_2: ClassVar[StorageLevel]
    MEMORY_AND_DISK_DESER: ClassVar[StorageLevel]
    OFF_HEAP: ClassVar[StorageLevel]

    def __repr__(self) -> str:
        flags = f"{self.useDisk}, {self.useMemory}, {self.useOffHeap}, {self.deserialized}"
        return f"StorageLevel({flags}, {self.replication})"

    def __str__(self) -> str:
        places = {"Disk": self.useDisk, "Memory": self.useMemory, "OffHeap": self.useOffHeap}
        words = [place for place, is_used in places.items() if is_used]
        words.append("Deserialized" if self.deserialized else "Serialized")
        return f"{' '.join(words)} {self.replication}x Replicated"


def _level(*, disk: bool = False, memory: bool = False, copies: int = 1) -> StorageLevel:
    return StorageLevel(disk, memory, useOffHeap=False, deserialized=False, replication=copies)


StorageLevel.NONE = _level()
StorageLevel.DISK_ONLY = _level(disk=True)
StorageLevel.DISK_ONLY_2 = _level(disk=True, copies=2)
StorageLevel.DISK_ONLY_3 = _level(disk=True, copies=3)
StorageLevel.MEMORY_ONLY = _level(memory=True)
StorageLevel.MEMORY_ONLY_2 = _level(memory=True, copies=2)
StorageLevel.MEMORY_AND_DISK = _level(disk=True, memory=True)
StorageLevel.MEMORY_AND_DISK_2 = _level(disk=True, memory=True, copies=2)
StorageLevel.MEMORY_AND_DISK_DESER = StorageLevel(useDisk=True, useMemory=True, useOffHeap=False, deserialized=True)
StorageLevel.OFF_HEAP = StorageLevel(useDisk=True, useMemory=True, useOffHeap=True, deserialized=False)
