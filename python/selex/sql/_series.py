"""Calling a function of pandas series. As in PySpark, its timestamps are times in the session's zone."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from selex import _arrow, _native
from selex.sql import types as T

if TYPE_CHECKING:
    import pyarrow

_TIME_ZONE = "spark.sql.session.timeZone"


def on_series(func: Callable[..., Any], returns: T.DataType, arguments: _native.Stream) -> Any:
    """`func` of the columns of `arguments`, as a stream of one column. A struct is a pandas frame, both ways."""
    import pandas
    import pyarrow

    given = _arrow.to_table(arguments)
    session = _native.Session()
    session.set_conf(_TIME_ZONE, given.schema.metadata[_TIME_ZONE.encode()].decode())
    session.set_conf("selex.threads", "1")

    def in_local_time(table: pyarrow.Table) -> pyarrow.Table:
        has_zone = any("tz=" in str(one) for one in table.schema.types)
        return _arrow.to_table(session.of_arrow(table, False).in_local_time().batches()) if has_zone else table

    def to_pandas(array: Any) -> Any:
        return (pyarrow.Table.from_struct_array(array) if pyarrow.types.is_struct(array.type) else array).to_pandas()

    result = func(*map(to_pandas, in_local_time(given).columns))
    schema = T.StructType().add("result", returns).json()
    empty = _arrow.to_table(_native.empty_stream(schema))
    zoned, local = empty.schema.types[0], in_local_time(empty).schema.types[0]
    if isinstance(result, pandas.DataFrame):
        pairs = zip(zoned, local, strict=True)
        fields = pyarrow.schema(own if own == naive or _has_zone(result[own.name]) else naive for own, naive in pairs)
        array = pyarrow.Table.from_pandas(result, fields, preserve_index=False).to_struct_array()
    else:
        array = pyarrow.array(result, zoned if zoned == local or _has_zone(result) else local, from_pandas=True)
    table = pyarrow.table([array], ["result"])
    if array.type != zoned:
        table = _arrow.to_table(session.of_arrow(table, False).conformed(schema).batches())
    return table.combine_chunks()


def _has_zone(value: Any) -> bool:
    """Whether any timestamp in `value` says which zone it is in."""
    if isinstance(value, datetime.datetime):
        return value.tzinfo is not None
    if hasattr(value, "dtype") and value.dtype.kind != "O":
        return getattr(value.dtype, "tz", None) is not None or "tz=" in str(value.dtype)
    parts = value.items() if isinstance(value, dict) else value
    return isinstance(parts, Iterable) and not isinstance(parts, str | bytes) and any(map(_has_zone, parts))
