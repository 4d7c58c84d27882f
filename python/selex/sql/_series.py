"""Calling a function of pandas series. As in PySpark, its timestamps are times in the session's zone."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from selex import _arrow, _native
from selex.sql import _conversion
from selex.sql import types as T

if TYPE_CHECKING:
    import pyarrow

_TIME_ZONE = "spark.sql.session.timeZone"


def on_series(func: Callable[..., Any], returns: T.DataType, arguments: _native.ArrowStream) -> pyarrow.Table:
    """`func` of the columns of `arguments`, as a table of one column. A struct is a pandas frame, both ways."""
    import pandas
    import pyarrow

    given = _arrow.to_table(arguments)
    session = _native.Session()
    session.set_conf(_TIME_ZONE, given.schema.metadata[_TIME_ZONE.encode()].decode())
    session.set_conf("selex.threads", "1")
    if any("tz=" in str(arrow_type) for arrow_type in given.schema.types):
        given = _arrow.to_table(session.of_arrow(given, False).in_local_time().batches())

    result = func(*map(_to_pandas, given.columns))

    if isinstance(result, pandas.DataFrame) and isinstance(returns, T.StructType):
        fields = _conversion.columns_by_name(result, returns.names)
        frame = _conversion.frame_of_pandas(session, fields, returns.toNullable())
        return pyarrow.table([_arrow.to_table(frame.batches()).to_struct_array()], ["result"]).combine_chunks()
    target = _conversion.arrow_field(returns).type
    array = _conversion.from_series(result, target)
    table = pyarrow.table([array], ["result"])
    if array.type != target:
        schema = T.StructType().add("result", returns)
        table = _arrow.to_table(session.of_arrow(table, False).assume_schema(schema.json()).batches())
    return table.combine_chunks()


def _to_pandas(column: pyarrow.ChunkedArray) -> Any:
    import pyarrow

    if pyarrow.types.is_struct(column.type):
        return pyarrow.Table.from_struct_array(column).to_pandas()
    return column.to_pandas()
