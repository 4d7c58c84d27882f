"""Finding the schema of rows of Python values, by PySpark's rules."""

from __future__ import annotations

import datetime
import decimal
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from selex.errors import PySparkTypeError, PySparkValueError
from selex.sql import types as T


def infer_schema(rows: Sequence[Any], timestamp: T.DataType) -> T.StructType:
    """The schema that fits all `rows`. A time with no zone is a `timestamp`."""
    if not rows:
        raise PySparkValueError("There are no rows to find a schema in. Pass a schema.", "CANNOT_INFER_EMPTY_SCHEMA")
    schema = _Inference(timestamp).rows(rows)
    for position, field in enumerate(schema):
        if _has_void(field.dataType):
            message = f"Column {position + 1} has only None or empty values, so its type is unknown. Pass a schema."
            raise PySparkValueError(message, "CANNOT_DETERMINE_TYPE")
    return schema


# A subclass comes before its base.
_SCALARS: dict[type, T.DataType] = {
    type(None): T.NullType(),
    bool: T.BooleanType(),
    int: T.LongType(),
    float: T.DoubleType(),
    str: T.StringType(),
    bytes: T.BinaryType(),
    bytearray: T.BinaryType(),
    decimal.Decimal: T.DecimalType(38, 18),
    datetime.datetime: T.TimestampType(),
    datetime.date: T.DateType(),
    datetime.time: T.TimeType(),
    datetime.timedelta: T.DayTimeIntervalType(),
    T.VariantVal: T.VariantType(),
    T.CalendarInterval: T.CalendarIntervalType(),
}


class _Inference:
    """Works column by column, so that a scalar costs only a look at its class."""

    def __init__(self, timestamp: T.DataType) -> None:
        self.timestamp = timestamp

    def rows(self, rows: Sequence[Any]) -> T.StructType:
        # A name may occur twice in a row, so a column's key also counts the earlier ones of its name.
        columns: dict[tuple[str, int], list[Any]] = {}
        # The rows that have the same names are transposed together.
        shapes: dict[tuple[str, ...], list[Iterable[Any]]] = {}
        for row in rows:
            names, values = _members(row)
            shapes.setdefault(names, []).append(values)
        for names, alike in shapes.items():
            earlier: Counter[str] = Counter()
            for name, values in zip(names, zip(*alike, strict=False), strict=False):
                columns.setdefault((name, earlier[name]), []).extend(values)
                earlier[name] += 1
        return T.StructType([T.StructField(name, self.column(values)) for (name, _), values in columns.items()])

    def column(self, values: Sequence[Any]) -> T.DataType:
        merged: T.DataType = T.NullType()
        for kind in dict.fromkeys(map(type, values)):
            merged = _merge(merged, self.instances(kind, values))
        return merged

    def instances(self, kind: type, column: Sequence[Any]) -> T.DataType:
        """The type of those values in `column` whose class is `kind`."""
        values: Iterable[Any] = (value for value in column if type(value) is kind)
        if issubclass(kind, datetime.datetime) and all(value.tzinfo is None for value in values):
            return self.timestamp
        for base, data_type in _SCALARS.items():
            if issubclass(kind, base):
                return data_type
        if issubclass(kind, Mapping):
            maps = list(values)
            keys = self.column([key for one in maps for key in one])
            return T.MapType(keys, self.column([value for one in maps for value in one.values()]))
        if issubclass(kind, list):
            return T.ArrayType(self.column([element for one in values for element in one]))
        if hasattr(kind, "tolist"):  # NumPy's arrays and scalars, and `array.array`
            return self.column([value.tolist() for value in values])
        return self.rows(list(values))


def _members(row: Any) -> tuple[tuple[str, ...], Iterable[Any]]:
    """The names and the values of a row. Those that come from a dict are sorted by name."""
    if isinstance(row, tuple | list):
        names = getattr(row, "__fields__", None) or getattr(row, "_fields", None)
        return tuple(names or (f"_{position + 1}" for position in range(len(row)))), row
    members = row if isinstance(row, Mapping) else getattr(row, "__dict__", None)
    if members is None:
        message = f"A {type(row).__name__} is not a row. Use tuples, dicts or Rows, or pass a schema."
        raise PySparkTypeError(message, "CANNOT_INFER_SCHEMA_FOR_TYPE")
    names = tuple(sorted(members))
    return names, [members[name] for name in names]


def _merge(a: T.DataType, b: T.DataType) -> T.DataType:
    match a, b:
        case (T.NullType(), known) | (known, T.NullType()):
            return known
        case (T.TimestampType() as zoned, T.TimestampNTZType()) | (T.TimestampNTZType(), T.TimestampType() as zoned):
            return zoned
        case (T.AtomicType(), T.StringType() as text) | (T.StringType() as text, T.AtomicType()):
            return text
        case T.ArrayType() as one, T.ArrayType() as other:
            return T.ArrayType(_merge(one.elementType, other.elementType))
        case T.MapType() as left, T.MapType() as right:
            return T.MapType(_merge(left.keyType, right.keyType), _merge(left.valueType, right.valueType))
        case T.StructType() as first, T.StructType() as second:
            types: dict[str, T.DataType] = {}
            for field in [*first, *second]:
                types[field.name] = _merge(types.get(field.name, T.NullType()), field.dataType)
            return T.StructType([T.StructField(name, data_type) for name, data_type in types.items()])
    if a != b:
        message = f"A column holds both {a.simpleString()} and {b.simpleString()}. Use one type, or pass a schema."
        raise PySparkTypeError(message, "CANNOT_MERGE_TYPE")
    return a


def _has_void(data_type: T.DataType) -> bool:
    match data_type:
        case T.ArrayType():
            return _has_void(data_type.elementType)
        case T.MapType():
            return _has_void(data_type.keyType) or _has_void(data_type.valueType)
        case T.StructType():
            return any(_has_void(field.dataType) for field in data_type)
    return isinstance(data_type, T.NullType)
