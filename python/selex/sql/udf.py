"""Python functions in expressions: on rows, on Arrow arrays or on pandas series."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from selex import _arrow, _native
from selex.errors import PySparkTypeError, _wrong_type
from selex.sql import types as T
from selex.sql._series import on_series
from selex.sql.column import Column, ColumnOrName, _named

__all__ = ["UDFRegistration", "UserDefinedFunction"]

Kind: TypeAlias = Literal["row", "arrow", "pandas"]


class UserDefinedFunction:
    """A Python function and its result type. Call it with Columns.

    If the function raises, or returns another type, the query fails with a `PythonException`.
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
        self.func, self.returnType, self.deterministic = func, T._as_type(returnType), deterministic
        self._name: str = name or getattr(func, "__name__", type(func).__name__)
        self._kind = kind
        self._declared = self._declare([])

    def __call__(self, *args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
        declared = self._declare(list(kwargs)) if kwargs else self._declared
        return Column(declared.call([_named(arg) for arg in (*args, *kwargs.values())]))

    def asNondeterministic(self) -> UserDefinedFunction:
        """This function, marked so that it runs exactly once for each row, in order."""
        return UserDefinedFunction(self.func, self.returnType, self._name, self._kind, deterministic=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return UserDefinedFunction, (self.func, self.returnType, self._name, self._kind, self.deterministic)

    def _declare(self, keywords: Sequence[str]) -> _native.Udf:
        func = functools.partial(_with_keywords, self.func, keywords) if keywords else self.func
        if self._kind == "pandas":
            func = functools.partial(on_series, func, self.returnType)
        elif self._kind == "arrow":
            func = functools.partial(_on_arrays, func)
        return _native.Udf(func, self.returnType.json(), self._name, self.deterministic, self._kind != "row")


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
        self._session.register_udf(name, udf._declared)
        return udf


def _with_keywords(func: Callable[..., Any], keywords: Sequence[str], *args: Any) -> Any:
    return func(*args[: -len(keywords)], **dict(zip(keywords, args[-len(keywords) :], strict=True)))


def _on_arrays(func: Callable[..., Any], arguments: _native.Stream) -> Any:
    import pyarrow

    result = func(*_arrow.to_batch(arguments).columns)
    if not isinstance(result, pyarrow.Array | pyarrow.ChunkedArray):
        raise _wrong_type("the result", "a pyarrow.Array", result)
    return pyarrow.table([result], ["result"]).combine_chunks()
