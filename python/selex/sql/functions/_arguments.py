"""How the generated functions pass their arguments. `None` leaves an argument out."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import Any

from selex import _native
from selex._cluster import setting_text
from selex.errors import PySparkValueError
from selex.sql.column import Column, _expression, _literal, _named
from selex.sql.types import DataType

_lambda_numbers = itertools.count(1)


def _invoke(function: str, *args: _native.Column | None, distinct: bool = False) -> Column:
    return Column(_native.Column.call(function, [arg for arg in args if arg is not None], distinct))


def _name_or_literal(value: Any) -> _native.Column:
    return _named(value) if isinstance(value, str) else _literal(value)


def _schema(schema: Column | DataType | str) -> _native.Column:
    return _literal(schema.json() if isinstance(schema, DataType) else schema)


def _options(options: Mapping[str, object]) -> _native.Column | None:
    texts = [_literal(setting_text(part)) for pair in options.items() if pair[1] is not None for part in pair]
    return _native.Column.call("map", texts) if texts else None


def _lambda(function: Callable[..., Column]) -> _native.Column:
    """The parameters get names of their own, so that a lambda inside another can use those of both."""
    import inspect  # It takes longer to import than all of selex.

    parameters = inspect.signature(function).parameters.values()
    is_positional = [one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD) for one in parameters]
    if not all(is_positional) or not 1 <= len(parameters) <= 3:
        message = "The function must take one to three positional arguments."
        raise PySparkValueError(message, "WRONG_NUM_ARGS_FOR_HIGHER_ORDER_FUNCTION")
    names = [f"{letter}_{next(_lambda_numbers)}" for letter in "xyz"[: len(parameters)]]
    body = function(*(Column(_named(name)) for name in names))
    return _native.Column.function(names, _expression("the result of the function", body))
