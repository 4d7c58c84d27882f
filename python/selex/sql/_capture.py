"""Taking the values that a function refers to, as they are now.

PySpark pickles a UDF when it is first applied, so later changes to its variables do not reach it. selex runs the
function in this process, and gets the same effect from a bounded deep copy. The copy follows closures, globals,
defaults, containers and instances of Python classes. It shares these with the original:

- Modules, classes, and functions that can be imported by name, which PySpark sends by name too.
- A variable that could not be pickled, such as a lock or a connection, or an object that holds one.
- A variable that the function itself changes, such as a cache or a list of calls.
- A container or an array that is too large, so that a captured model costs neither time nor memory.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import itertools
import sys
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

# How many elements and attributes are copied for one variable, in all.
_BUDGET = 100_000

_IMMUTABLE = frozenset({type(None), bool, int, float, complex, str, bytes, range, frozenset})
_MODULE_ATTRIBUTES = ("__builtins__", "__name__", "__package__", "__spec__", "__path__", "__file__")
_MUTATING_METHODS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem", "popleft", "remove"}
    | {"setdefault", "update"}
)


def capture(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that computes what `function` does with the present values of its variables."""
    shared: set[int] = set()
    while True:
        # Other variables may hold a copy of an object that turns out to be shared, so the copy starts again.
        with contextlib.suppress(_FoundShared):
            copied: Callable[..., Any] = _Copier(shared).variable(function, is_changed=False)
            return copied


class _FoundShared(Exception):
    """An object was added to those that must not be copied."""


class _Copier:
    """One attempt at a deep copy. An object that is reached twice is copied once."""

    def __init__(self, shared: set[int]) -> None:
        self.shared = shared
        self.copies: dict[int, Any] = {}
        self.budget = _BUDGET

    def variable(self, value: Any, is_changed: bool) -> Any:
        """The value of one variable of a function, which is copied or shared as a whole."""
        if type(value) in _IMMUTABLE or id(value) in self.shared:
            return value
        if not is_changed:
            outer_budget = self.budget
            self.budget = _BUDGET
            try:
                return self.copy(value)
            except _FoundShared:
                raise
            except Exception:  # Pickling fails in many ways, and deep nesting is a RecursionError.
                pass
            finally:
                self.budget = outer_budget
        self.shared.add(id(value))
        raise _FoundShared

    def copy(self, value: Any) -> Any:
        kind = type(value)
        if kind in _IMMUTABLE or id(value) in self.shared or issubclass(kind, type | types.ModuleType):
            return value
        if id(value) in self.copies:
            return self.copies[id(value)]
        if kind is types.FunctionType:
            return value if _is_importable(value) else self.function(value)
        if kind is types.MethodType:
            owner = self.variable(value.__self__, _changes_self(value.__func__))
            return types.MethodType(self.copy(value.__func__), owner)
        if kind is types.BuiltinMethodType and isinstance(value.__self__, list | dict | set | deque):
            return getattr(self.variable(value.__self__, value.__name__ in _MUTATING_METHODS), value.__name__)
        if kind is functools.partial:
            args = [self.variable(arg, is_changed=False) for arg in value.args]
            keywords = {name: self.variable(arg, is_changed=False) for name, arg in value.keywords.items()}
            return functools.partial(self.variable(value.func, is_changed=False), *args, **keywords)
        if kind in (list, deque, tuple, set, bytearray, dict, defaultdict, Counter, OrderedDict):
            return self.container(value) if self.affords(len(value)) else value
        if kind.__module__.partition(".")[0] in ("numpy", "pandas") and hasattr(kind, "__array__"):
            return self.remember(value, value.copy()) if self.affords(value.size) else value
        value.__reduce_ex__(5)  # This raises for what cannot be pickled.
        return self.instance(value) if _is_plain_class(kind) else value

    def affords(self, elements: int) -> bool:
        if elements > self.budget:
            return False
        self.budget -= elements
        return True

    def remember(self, value: Any, copied: Any) -> Any:
        """Records a copy before it is filled, so that a cycle leads back to it."""
        self.copies[id(value)] = copied
        return copied

    def container(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self.copy, value))
        copied = self.remember(value, value.copy())
        if isinstance(value, dict):
            for key, element in list(copied.items()):
                copied[key] = self.copy(element)
        elif isinstance(value, list | deque):
            elements = [self.copy(element) for element in copied]
            copied.clear()
            copied.extend(elements)
        return copied

    def instance(self, value: Any) -> Any:
        state: Any = object.__getstate__(value)
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        members = {**(attributes or {}), **(slots or {})}
        # An object with no state may be a sentinel, whose identity counts.
        if not members or (callable(value) and _changes_self(type(value).__call__)) or not self.affords(len(members)):
            return value
        copied = self.remember(
            value, type(value)() if type(value) is types.SimpleNamespace else object.__new__(type(value))
        )
        for name, member in members.items():
            object.__setattr__(copied, name, self.copy(member))
        return copied

    def function(self, function: types.FunctionType) -> types.FunctionType:
        code = function.__code__
        usage = _usage(code)
        # Functions of one module go on sharing their globals, and those of one scope their cells.
        scope = self.copies.setdefault(id(function.__globals__), {})
        scope.update({name: function.__globals__[name] for name in _MODULE_ATTRIBUTES if name in function.__globals__})
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for name in usage.rebound & cells.keys():
            self.variable(cells[name], is_changed=True)
        closure = tuple(
            cell if id(cell) in self.shared else self.copies.setdefault(id(cell), types.CellType())
            for cell in cells.values()
        )
        copied: types.FunctionType = self.remember(
            function, types.FunctionType(code, scope, function.__name__, None, closure)
        )

        for name in usage.globals & function.__globals__.keys():
            scope[name] = self.variable(function.__globals__[name], name in usage.changed)
        for (name, cell), new_cell in zip(cells.items(), closure, strict=True):
            if new_cell is not cell:
                new_cell.cell_contents = self.variable(self.contents(cell), name in usage.changed)
        defaults = zip(
            reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False
        )
        copied.__defaults__ = tuple(self.variable(value, name in usage.changed) for name, value in defaults)[::-1]
        keywords = function.__kwdefaults__ or {}
        copied.__kwdefaults__ = {name: self.variable(value, name in usage.changed) for name, value in keywords.items()}
        copied.__dict__ = function.__dict__
        copied.__module__ = function.__module__
        copied.__qualname__ = function.__qualname__
        return copied

    def contents(self, cell: types.CellType) -> Any:
        """The value of a variable of an enclosing function. One that is not assigned yet stays shared."""
        try:
            return cell.cell_contents
        except ValueError:
            return self.variable(cell, is_changed=True)


def _is_importable(function: types.FunctionType) -> bool:
    """Whether another process would find `function` under its name. It would not run the main script."""
    found: Any = None if function.__module__ == "__main__" else sys.modules.get(function.__module__)
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is function


def _is_plain_class(kind: type) -> bool:
    """Whether an instance is nothing but its attributes, and owns no resource."""
    if kind is types.SimpleNamespace:
        return True
    bases = kind.__mro__[:-1]
    is_python_class = all("__module__" in vars(base) and "__new__" not in vars(base) for base in bases)
    has_own_pickling = any(vars(base).keys() & {"__reduce__", "__reduce_ex__"} for base in bases)
    return is_python_class and not has_own_pickling and not hasattr(kind, "__del__")


def _changes_self(method: object) -> bool:
    if not isinstance(method, types.FunctionType) or method.__code__.co_argcount == 0:
        return False
    return method.__code__.co_varnames[0] in _usage(method.__code__).changed


class _Usage(NamedTuple):
    """What some code does with variables, by their names."""

    globals: set[str]
    """The globals that it reads."""
    changed: set[str]
    """The variables whose objects it changes, as `seen.append(x)` and `cache[x] = y` do."""
    rebound: set[str]
    """The variables of enclosing functions that it assigns to."""


def _usage(code: types.CodeType) -> _Usage:
    usage = _Usage(set(), set(), set())
    # An expression such as `a.b[c]` starts at the same place in the source as the variable that it starts from.
    variable_at: dict[tuple[int | None, int | None], str] = {}
    for instruction in itertools.chain.from_iterable(map(dis.get_instructions, _with_nested(code))):
        operation = instruction.opname
        argument = instruction.argval
        position = instruction.positions or dis.Positions()
        start = (position.lineno, position.col_offset)
        if operation in ("LOAD_GLOBAL", "LOAD_NAME"):
            usage.globals.add(argument)
        if operation.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")):
            variable_at[start] = argument
        elif operation == "STORE_DEREF":
            usage.rebound.add(argument)
        elif start in variable_at:
            is_store = operation in ("STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "DELETE_SUBSCR")
            if is_store or (operation in ("LOAD_METHOD", "LOAD_ATTR") and argument in _MUTATING_METHODS):
                usage.changed.add(variable_at[start])
    return usage


def _with_nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_nested(constant)
