"""The temporary views of a session."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

from selex import _native
from selex.errors import AnalysisException
from selex.storagelevel import StorageLevel


class Table(NamedTuple):
    """What `listTables` says of a view."""

    name: str
    catalog: str | None = None
    namespace: list[str] = []  # noqa: RUF012
    description: str | None = None
    tableType: str = "TEMPORARY"
    isTemporary: bool = True


class Catalog:
    """`spark.catalog`. It holds temporary views, and no stored tables."""

    def __init__(self, session: _native.Session) -> None:
        self._session = session

    def listTables(self) -> list[Table]:
        """The views, by name."""
        return [Table(name) for name in self._session.view_names()]

    def tableExists(self, tableName: str) -> bool:
        """Whether there is a view of this name."""
        try:
            self._session.table(tableName)
        except AnalysisException:
            return False
        return True

    def dropTempView(self, viewName: str) -> bool:
        """Drops a view, and says whether there was one."""
        return self._session.drop_temp_view(viewName)

    def currentCatalog(self) -> str:
        """Spark's default catalog."""
        return "spark_catalog"

    def currentDatabase(self) -> str:
        """Spark's default database."""
        return "default"

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        """Keeps the rows of a view, as `DataFrame.persist` does."""
        level = storageLevel or StorageLevel.MEMORY_AND_DISK_DESER
        self._session.table(tableName).persist(self._session, dataclasses.astuple(level))

    def uncacheTable(self, tableName: str) -> None:
        """Frees the cached rows of a view."""
        self._session.table(tableName).unpersist()

    def isCached(self, tableName: str) -> bool:
        """Whether a view is cached, even if its rows have not been computed yet."""
        return StorageLevel(*self._session.table(tableName).storage_level()) != StorageLevel.NONE

    def refreshTable(self, tableName: str) -> None:
        """Has the next action compute a cached view again, from its files as they are then."""
        self._session.refresh_table(tableName)

    def clearCache(self) -> None:
        """Frees the rows of all cached frames and views."""
        self._session.clear_cache()
