"""One row of a result, and the values in it that Python has no type for."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

from selex import _native
from selex.errors import PySparkAttributeError, PySparkRuntimeError, PySparkTypeError, PySparkValueError


class Row(tuple[Any, ...]):
    """A tuple whose values can also be read by name, as `row.age` or `row["age"]`.

    `Row(name="Ada", age=36)` makes a row. `Row("name", "age")` makes a template, which is called with the values.
    """

    __fields__: list[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if args and kwargs:
            raise PySparkValueError("Give a Row values or named values, not both.", "CANNOT_SET_TOGETHER")
        row = super().__new__(cls, args or kwargs.values())
        if kwargs:
            row.__fields__ = list(kwargs)
        return row

    def __call__(self, *values: Any) -> Row:
        if len(values) > len(self):
            raise PySparkValueError(f"{self!r} has no room for {len(values)} values.", "TOO_MANY_VALUES")
        return _named(list(self), values)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The values by name. With `recursive`, the rows inside them become dicts too."""
        if not hasattr(self, "__fields__"):
            raise PySparkTypeError("This Row has no names, so it cannot be a dict.", "CANNOT_CONVERT_TYPE")
        return dict(zip(self.__fields__, map(_plain, self) if recursive else self, strict=False))

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if hasattr(self, "__fields__") else super().__contains__(item)

    def __getitem__(self, item: Any) -> Any:
        if not isinstance(item, str):
            return super().__getitem__(item)
        if item not in getattr(self, "__fields__", ()):
            raise PySparkValueError(f"The row has no field `{item}`.", "FIELD_NOT_FOUND")
        return super().__getitem__(self.__fields__.index(item))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in getattr(self, "__fields__", ()):
            raise PySparkAttributeError(f"The row has no field `{name}`.", "ATTRIBUTE_NOT_SUPPORTED")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "__fields__":
            raise PySparkRuntimeError("A Row cannot be changed.", "READ_ONLY")
        # The rows of one result share their dict.
        super().__setattr__("__dict__", {name: value})

    def __reduce__(self) -> tuple[Any, ...]:
        return (_named, (self.__fields__, tuple(self))) if hasattr(self, "__fields__") else (Row, tuple(self))

    def __repr__(self) -> str:
        if not hasattr(self, "__fields__"):
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(self.__fields__, self, strict=False))})"


class VariantVal:
    """A VARIANT in its binary encoding."""

    def __init__(self, value: bytes, metadata: bytes) -> None:
        self.value = value
        self.metadata = metadata

    @classmethod
    def parseJson(cls, json_str: str) -> VariantVal:
        """The variant that JSON text stands for."""
        variant: VariantVal = _native.evaluate("parse_json(:value)", json_str, "UTC")
        return variant

    def toJson(self, zone_id: str = "UTC") -> str:
        """This variant as JSON, with its timestamps in the zone `zone_id`."""
        return str(_native.evaluate("to_json(:value)", self, zone_id))

    def toPython(self) -> Any:
        """This variant as dicts, lists and plain values."""
        schema = _native.evaluate("schema_of_variant(:value)", self, "UTC")
        if schema.startswith("OBJECT<"):
            members = _native.evaluate("CAST(:value AS MAP<STRING, VARIANT>)", self, "UTC")
            return {key: member and member.toPython() for key, member in members.items()}
        if schema.startswith("ARRAY<"):
            elements = _native.evaluate("CAST(:value AS ARRAY<VARIANT>)", self, "UTC")
            return [element and element.toPython() for element in elements]
        return None if schema == "VOID" else _native.evaluate(f"CAST(:value AS {schema})", self, "UTC")

    def __str__(self) -> str:
        return self.toJson()

    def __repr__(self) -> str:
        return f"VariantVal({self.value!r}, {self.metadata!r})"


class CalendarInterval(NamedTuple):
    """A value of `CalendarIntervalType`. Its parts do not convert into each other."""

    months: int
    days: int
    microseconds: int


def _named(fields: list[str], values: tuple[Any, ...]) -> Row:
    row = Row(*values)
    row.__fields__ = fields
    return row


def _plain(value: Any) -> Any:
    match value:
        case Row():
            return value.asDict(recursive=True)
        case list():
            return [_plain(element) for element in value]
        case dict():
            return {key: _plain(member) for key, member in value.items()}
    return value
