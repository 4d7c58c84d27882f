"""The temporary views of a session."""

from __future__ import annotations

from typing import NamedTuple

from selex import _native
from selex.errors import AnalysisException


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

    def cacheTable(self, tableName: str, storageLevel: object = None) -> None:
        """Checks that the view exists. Nothing is cached."""
        self._session.table(tableName)

    uncacheTable = refreshTable = cacheTable

    def clearCache(self) -> None:
        """Does nothing, as nothing is cached."""
