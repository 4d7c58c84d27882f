"""What PySpark programs use to set up a cluster. It is accepted, and changes no result."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from selex.errors import _missing

if TYPE_CHECKING:
    from selex.sql import SparkSession


class SparkConf:
    """Settings for `SparkSession.builder.config(conf=...)`."""

    def __init__(self, loadDefaults: bool = True) -> None:
        self._settings: dict[str, str] = {}

    def set(self, key: str, value: object) -> Self:
        """Changes one setting."""
        self._settings[key] = setting_text(value)
        return self

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> Self:
        """Changes several settings."""
        self._settings |= {key: setting_text(value) for key, value in pairs}
        return self

    def setMaster(self, value: str) -> Self:
        """Sets `spark.master`. selex runs in this process, whatever it says."""
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> Self:
        """Sets `spark.app.name`."""
        return self.set("spark.app.name", value)

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        """The value of one setting."""
        return self._settings.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        """The settings that were set."""
        return list(self._settings.items())


class SparkContext:
    """The part of `spark.sparkContext` that needs no cluster."""

    defaultParallelism = 1

    def __init__(self, session: SparkSession) -> None:
        self.appName = session.conf.get("spark.app.name", "selex")
        self.master = session.conf.get("spark.master", "local[*]")
        self.version = session.version
        self.stop = session.stop
        self._conf = session.conf

    def getConf(self) -> SparkConf:
        """A copy of the session's settings."""
        return SparkConf().setAll(self._conf.getAll.items())

    def setLogLevel(self, logLevel: str) -> None:
        """Does nothing, as selex keeps no log."""

    def setCheckpointDir(self, dirName: str) -> None:
        """Does nothing, as a checkpoint stays in memory."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise _missing(f"`sparkContext.{name}`. It has DataFrames, and no RDDs")


def setting_text(value: object) -> str:
    """A setting or an option as Spark spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)
