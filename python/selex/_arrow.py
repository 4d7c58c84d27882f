"""Between PyArrow, pandas and the engine's streams. PyArrow is imported on first use."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from selex import _native

if TYPE_CHECKING:
    import pandas
    import pyarrow


def to_table(stream: _native.Stream) -> pyarrow.Table:
    """All batches of `stream`."""
    import pyarrow

    return pyarrow.RecordBatchReader.from_stream(stream).read_all()


def to_batch(stream: _native.Stream) -> pyarrow.RecordBatch:
    """The one batch of `stream`, or an empty one."""
    import pyarrow

    reader = pyarrow.RecordBatchReader.from_stream(stream)
    batches = list(reader)
    return batches[0] if batches else pyarrow.RecordBatch.from_pylist([], reader.schema)


def to_pandas(table: pyarrow.Table, zone: str) -> pandas.DataFrame:
    """`table` as PySpark gives it to pandas, where a timestamp is the time in `zone`."""
    import pyarrow.compute

    for position, field in enumerate(table.schema):
        if pyarrow.types.is_timestamp(field.type) and field.type.tz:
            zoned = table.column(position).cast(pyarrow.timestamp(field.type.unit, zone))
            table = table.set_column(position, field.name, pyarrow.compute.local_timestamp(zoned))
    return table.to_pandas(maps_as_pydicts="lossy")


def as_stream(data: Any) -> Any:
    """`data`, or a table of its columns if it is a pandas frame, whose own stream would add the index."""
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        import pyarrow

        return pyarrow.Table.from_pandas(data, preserve_index=False)
    return data
