"""Between PyArrow, pandas and the engine's streams. PyArrow is imported on first use."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from selex import _native

if TYPE_CHECKING:
    import pyarrow


def to_table(stream: _native.ArrowStream) -> pyarrow.Table:
    """All batches of `stream`."""
    import pyarrow

    return _with_true_names(pyarrow.RecordBatchReader.from_stream(stream).read_all(), stream)


def to_batch(stream: _native.ArrowStream) -> pyarrow.RecordBatch:
    """The one batch of `stream`, or an empty one."""
    import pyarrow

    reader = pyarrow.RecordBatchReader.from_stream(stream)
    batches = list(reader)
    return _with_true_names(batches[0] if batches else pyarrow.RecordBatch.from_pylist([], reader.schema), stream)


def is_pandas(data: object) -> bool:
    """Whether `data` is a pandas frame. This does not import pandas."""
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def as_stream(data: Any) -> Any:
    """`data`, or a table of its columns if its own stream will not do."""
    # The stream of a pandas frame would add the index.
    if is_pandas(data):
        import pyarrow

        return pyarrow.Table.from_pandas(data, preserve_index=False)
    # The stream of a Polars frame gives the type Null a buffer, which Arrow's interface forbids.
    if "polars" in sys.modules and isinstance(data, sys.modules["polars"].DataFrame) and "Null" in str(data.dtypes):
        return data.to_arrow()
    return data


def _with_true_names(data: Any, stream: _native.ArrowStream) -> Any:
    """Puts back the names with a NUL in them, which a stream cannot carry."""
    names = stream.true_names
    return data if names is None else data.rename_columns(names)
