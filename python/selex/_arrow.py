"""Between PyArrow, pandas and the engine's streams. PyArrow is imported on first use."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from selex import _native

if TYPE_CHECKING:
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


def as_stream(data: Any) -> Any:
    """`data`, or a table of its columns if its own stream will not do."""
    # That of pandas would add the index.
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        import pyarrow

        return pyarrow.Table.from_pandas(data, preserve_index=False)
    # That of Polars gives its type Null a buffer, which Arrow's interface forbids.
    if "polars" in sys.modules and isinstance(data, sys.modules["polars"].DataFrame) and "Null" in str(data.dtypes):
        return data.to_arrow()
    return data
