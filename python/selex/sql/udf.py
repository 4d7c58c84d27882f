"""Python functions in expressions: on rows, on Arrow arrays or on pandas series."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, TypeAlias

from selex import _arrow, _native
from selex.errors import PySparkTypeError, _wrong_type
from selex.sql import _conversion
from selex.sql import types as T
from selex.sql._series import on_series
from selex.sql.column import Column, ColumnOrName, _named

__all__ = ["UDFRegistration", "UserDefinedFunction"]

Kind: TypeAlias = Literal["row", "arrow", "pandas"]


class UserDefinedFunction:
    """A Python function and its result type. Call it with Columns.

    As in PySpark, it sees its variables as they were when it was first called with Columns, or registered. If the
    function raises, or returns another type, the query fails with a `PythonException`.
    """

    def __init__(
        self,
        func: Callable[..., Any],
        returnType: T.DataType | str = "string",
        name: str | None = None,
        kind: Kind = "row",
        deterministic: bool = True,
    ) -> None:
        if not callable(func):
            raise _wrong_type("func", "callable", func)
        functools.update_wrapper(self, func, updated=())
        self.func = func
        self.returnType = T._as_type(returnType)
        self.deterministic = deterministic
        self._name: str = name or getattr(func, "__name__", type(func).__name__)
        self._kind = kind
        self._captured: Callable[..., Any] | None = None
        self._declarations: dict[tuple[str, ...], _native.Udf] = {}

    def __call__(self, *args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
        return Column(self._declare(tuple(kwargs)).call([_named(arg) for arg in (*args, *kwargs.values())]))

    def asNondeterministic(self) -> Self:
        """Marks this function so that it runs exactly once for each row, in order, and returns it."""
        self.deterministic = False
        self._captured = None
        self._declarations = {}
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        func = self.func if self._captured is None else self._captured
        return UserDefinedFunction, (func, self.returnType, self._name, self._kind, self.deterministic)

    def _declare(self, keywords: tuple[str, ...] = ()) -> _native.Udf:
        """The engine's form of this function, whose last arguments are passed as `keywords`."""
        from selex.sql._capture import capture  # Most programs have no UDF, and need not import `dis`.

        if self._captured is None:
            self._captured = capture(self.func)
        if keywords not in self._declarations:
            func = self._captured
            if keywords:
                func = functools.partial(_with_keywords, func, keywords)
            if self._kind == "pandas":
                func = functools.partial(on_series, func, self.returnType)
            elif self._kind == "arrow":
                func = functools.partial(_on_arrays, func, self.returnType)
            takes_batches = self._kind != "row"
            declared = _native.Udf(func, self.returnType.json(), self._name, self.deterministic, takes_batches)
            self._declarations[keywords] = declared
        return self._declarations[keywords]


class UDFRegistration:
    """`spark.udf`: the functions that SQL text can call."""

    def __init__(self, session: _native.Session) -> None:
        self._session = session

    def register(
        self, name: str, f: Callable[..., Any], returnType: T.DataType | str | None = None
    ) -> UserDefinedFunction:
        """Makes `f`, a UDF or a plain function with its `returnType`, callable as `name`."""
        if not isinstance(f, UserDefinedFunction):
            udf = UserDefinedFunction(f, "string" if returnType is None else returnType, name)
        elif returnType is None:
            udf = UserDefinedFunction(f.func, f.returnType, name, f._kind, f.deterministic)
        else:
            raise PySparkTypeError("A UDF has its return type already.", "CANNOT_SPECIFY_RETURN_TYPE_FOR_UDF")
        self._session.register_udf(name, udf._declare())
        return udf


def _with_keywords(func: Callable[..., Any], keywords: Sequence[str], *args: Any) -> Any:
    positional_count = len(args) - len(keywords)
    return func(*args[:positional_count], **dict(zip(keywords, args[positional_count:], strict=True)))


def _on_arrays(func: Callable[..., Any], returns: T.DataType, arguments: _native.ArrowStream) -> Any:
    import pyarrow

    result = func(*_arrow.to_batch(arguments).columns)
    if not isinstance(result, pyarrow.Array | pyarrow.ChunkedArray):
        raise _wrong_type("the result", "a pyarrow.Array", result)
    result = _conversion.cast(result, _conversion.arrow_field(returns).type, "the result")
    return pyarrow.table([result], ["result"]).combine_chunks()
