"""Running selex inside the executors of a real Spark session. Only this module's functions need PySpark."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from selex import _native
from selex._projection import Projection
from selex.sql.udf import UserDefinedFunction

if TYPE_CHECKING:
    import pyarrow
    import pyspark.sql

__all__ = ["selectExpr"]


def selectExpr(
    frame: pyspark.sql.DataFrame,
    *exprs: str,
    udfs: Mapping[str, UserDefinedFunction] | None = None,
    params: Mapping[str, object] | None = None,
    errors: str | None = None,
) -> pyspark.sql.DataFrame:
    """`frame.selectExpr(*exprs)`, computed by selex on the executors, under the settings of the frame's session.

    The expressions are compiled here first, so a mistake, or one that needs other rows, fails before any job starts.
    Only the columns that they read leave the JVM. selex must be installed on every executor.
    """
    from pyspark.sql.functions import col, lit
    from pyspark.sql.types import StructType

    settings = _settings(frame.sparkSession)
    project = Projection(frame.schema.json(), exprs, conf=settings, udfs=udfs, params=params, errors=errors)
    # Spark cannot send batches that have no column.
    read = [col(f"`{name.replace('`', '``')}`") for name in project.columns_read] or [lit(0)]
    schema = StructType.fromJson(project.spark_schema.jsonValue())
    return frame.select(*read).mapInArrow(functools.partial(_each, project), schema)


def _each(project: Projection, batches: Iterator[pyarrow.RecordBatch]) -> Iterator[Any]:
    return map(project, batches)


def _settings(session: pyspark.sql.SparkSession) -> dict[str, Any]:
    """The settings that selex knows, and any that ask for legacy behaviour, so that it can refuse those."""
    legacy = {key: value for key, value in session.conf.getAll.items() if key.startswith("spark.sql.legacy.")}
    known = {key: session.conf.get(key, None) for key in _native.setting_keys()}
    zone = {"spark.sql.session.timeZone": session.conf.get("spark.sql.session.timeZone")}
    return legacy | {key: value for key, value in known.items() if value is not None} | zone
