"""What a window function or an aggregate is computed over."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import NamedTuple

from selex import _native
from selex.sql.column import ColumnOrName, _named, _spread

__all__ = ["Window", "WindowSpec"]


class _WindowFrame(NamedTuple):
    is_range: bool
    start: int
    end: int


class WindowSpec:
    """Partitions, their order, and the frame around each row. Each method returns a new one."""

    def __init__(
        self,
        partition: Sequence[_native.Column] = (),
        order: Sequence[_native.Column] = (),
        frame: _WindowFrame | None = None,
    ) -> None:
        self._partition = partition
        self._order = order
        self._frame = frame

    def partitionBy(self, *cols: ColumnOrName | Sequence[ColumnOrName]) -> WindowSpec:
        """Rows that agree in `cols` are one partition."""
        return WindowSpec([_named(col) for col in _spread(cols)], self._order, self._frame)

    def orderBy(self, *cols: ColumnOrName | Sequence[ColumnOrName]) -> WindowSpec:
        """The order of the rows in a partition."""
        return WindowSpec(self._partition, [_named(col) for col in _spread(cols)], self._frame)

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        """The frame goes from `start` rows after the current one to `end` rows after it. Negative ones lie before."""
        return WindowSpec(self._partition, self._order, _WindowFrame(False, _bound(start), _bound(end)))

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        """The frame has the rows whose sort key is from `start` to `end` away from that of the current one."""
        return WindowSpec(self._partition, self._order, _WindowFrame(True, _bound(start), _bound(end)))


class Window:
    """The start of a `WindowSpec`."""

    unboundedPreceding = -(2**63)
    unboundedFollowing = 2**63 - 1
    currentRow = 0

    partitionBy = WindowSpec().partitionBy
    orderBy = WindowSpec().orderBy
    rowsBetween = WindowSpec().rowsBetween
    rangeBetween = WindowSpec().rangeBetween


def _bound(offset: int) -> int:
    """As in PySpark, an offset of `sys.maxsize` or more, in either direction, is unbounded."""
    if offset <= -sys.maxsize:
        return Window.unboundedPreceding
    return min(offset, Window.unboundedFollowing)
