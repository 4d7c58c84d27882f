#!/usr/bin/env python3
"""Time every scalar function, cast and operator by itself, beside the peers that give the same answer.

A function's call comes from the first example in its declaration. Its first argument becomes a column: random values of
that type if it takes them, or else the example's value on every row. A peer gets the same SQL, or that in spellings.py.
"""

import argparse
import contextlib
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import tables
from engines import DataFusion, DuckDb, Polars, Run, Selex
from run import plain
from selex import _native
from spellings import SPELLINGS, Spelling

CHECKED_ROWS = 500
TYPES = {"int": "i", "bigint": "k", "double": "y", "decimal(12,2)": "price", "date": "day", "timestamp": "ts"}
OPERATORS = ["+", "-", "*", "/", "%", "=", "<"]
# The columns that are tried as a first argument.
RANDOM = ["short", "day_text", "local_day", "local_text", "ts_text", "url", "flag", "scores", *TYPES.values()]


@dataclass
class Case:
    name: str
    sql: str
    columns: dict[str, pa.Array]  # a sample, which is repeated to the length that is timed
    variant: str = ""


def samples(rows: int) -> dict[str, pa.Array]:
    g = np.random.default_rng(1)
    made = tables.numbers(g, rows) | tables.times(g, rows) | tables.cars(g, rows) | tables.nested(g, rows)
    made |= {"i": tables.ints(g, 1, 1000, rows), "price": tables.money(g, 10**7, rows, 12)}
    made |= {"y": pa.array(g.uniform(1, 10, rows)), "flag": pa.array(g.random(rows) < 0.5)}
    made |= {"local_day": pc.strftime(made["day"], "%d/%m/%Y"), "url": tables.people(g, rows)["url"]}
    return made | {"short": made["model"], "long": made["comment"], "unicode": tables.pick(g, tables.CITIES, rows)}


def arguments(call: str) -> list[str]:
    """The arguments in the text between a call's parentheses."""
    found, depth = [""], 0
    for token in re.findall(r"'(?:\\.|[^'])*'|.", call, re.S):
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return []
        found += [""] if token == "," and depth == 0 else []
        found[-1] += "" if token == "," and depth == 0 else token
    return [argument.strip() for argument in found if argument.strip()]


def function_cases(selex: Selex, data: dict[str, pa.Array]) -> Iterator[Case]:
    def constant(sql: str) -> pa.Array:
        return selex.session.sql(f"SELECT {sql} FROM range({CHECKED_ROWS})").toArrow().column(0).combine_chunks()

    for names, _, _, examples in _native.builtin_functions():
        name = names[0]
        examples = [(re.sub(r"^('.*') R?LIKE (.*)", rf"{name}(\1, \2)", sql), result) for sql, result in examples]
        call = next((found for sql, _ in examples if (found := re.fullmatch(rf"{re.escape(name)}\((.*)\)", sql))), None)
        if not call or not (args := arguments(call[1])) or not works(selex, Case(name, call[0], {"a": data["i"]})):
            continue
        try:
            example = constant(args[0])
        except Exception:  # a unit such as DAY is no expression
            continue
        sql = f"{name}({', '.join(['a', *args[1:]])})"
        alike = [data[key] for key in RANDOM if data[key].type.id == example.type.id]
        first = next(
            (column for column in alike if works(selex, Case(name, sql, {"a": column}), gives_values=True)), example
        )
        yield Case(name, sql, {"a": first})
        yield Case(name, sql, {"a": pc.if_else(data["j"].is_valid()[: len(first)], first, None)}, "nulls")
        if first is data["short"]:
            yield from (Case(name, sql, {"a": data[key]}, key) for key in ("long", "unicode"))
        if name.startswith("try_") and example.type == pa.string():
            yield Case(name, sql, {"a": pc.if_else(data["j"].is_valid()[: len(first)], first, "n/a")}, "dirty")
        if len(args) > 1 and "->" not in sql:
            others = {f"b{at}": constant(arg) for at, arg in enumerate(args[1:])}
            yield Case(name, f"{name}(a, {', '.join(others)})", {"a": first, **others}, "columns")


def cast_and_operator_cases(data: dict[str, pa.Array]) -> Iterator[Case]:
    for source, column in TYPES.items():
        values = data[column]
        as_text = data["ts_text"] if source == "timestamp" else tables.text(values)
        yield Case(f"string to {source}", f"cast(a as {source})", {"a": as_text})
        yield Case(
            f"string to {source}",
            f"try_cast(a as {source})",
            {"a": pc.if_else(data["j"].is_valid(), as_text, "n/a")},
            "dirty",
        )
        yield from (
            Case(f"{source} to {to}", f"cast(a as {to})", {"a": values}) for to in [*TYPES, "string"] if to != source
        )
        shifted = pa.concat_arrays([values[1:], values[:1]])
        yield from (
            Case(f"{source} {operator}", f"a {operator} b", {"a": values, "b": shifted}) for operator in OPERATORS
        )


def string_cases(data: dict[str, pa.Array]) -> Iterator[Case]:
    for variant, key in (("", "short"), ("long", "long"), ("unicode", "unicode")):
        columns = {"a": data[key], "b": pa.concat_arrays([data[key][1:], data[key][:1]])}
        yield from (Case(f"string {operator}", f"a {operator} b", columns, variant) for operator in ("=", "<", "||"))


def table_of(case: Case, rows: int) -> pa.Table:
    return pa.table({name: column.take(np.arange(rows) % len(column)) for name, column in case.columns.items()})


def answer(engine: Any, case: Case) -> list[Any] | None:
    try:
        result = ways(engine, case, table_of(case, CHECKED_ROWS))[0]()
        table = result.to_arrow() if hasattr(result, "to_arrow") else result
        return [text_of(value) for value in table.column(0).to_pylist()] if len(table) == CHECKED_ROWS else None
    except BaseException:  # a peer that lacks the function may even panic
        return None


def text_of(value: Any) -> Any:
    try:
        return plain(value)
    except (ValueError, OverflowError):  # NaN or infinite
        return repr(value)


def works(selex: Selex, case: Case, gives_values: bool = False) -> bool:
    values = answer(selex, case)
    return values is not None and not (gives_values and all(value is None for value in values))


def ways(engine: Any, case: Case, table: pa.Table) -> list[Run]:
    spelling, runs = SPELLINGS.get(case.name, Spelling()), list[Run]()
    if isinstance(engine, Selex):
        runs += engine.ways([case.sql], table)
    elif isinstance(engine, Polars):
        own = spelling.polars if case.variant != "columns" else None
        runs += engine.ways(lambda pl, _: [own(pl.col("a")) if own else pl.sql_expr(case.sql)], table)
    else:
        template = spelling.duckdb if isinstance(engine, DuckDb) else spelling.datafusion
        sql = template.format(*arguments(case.sql.partition("(")[2][:-1])) if template else case.sql
        sql = re.sub(r"(?<=\d)[YFD]\b|\br(?=')", "", re.sub(r"\barray\(([^()]*)\)", r"[\1]", sql))
        runs += engine.ways(f"{sql} AS r", table)
    return runs


def seconds(runs: list[Run], rounds: int) -> float:
    def once(run: Run) -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return min(once(run) for _ in range(rounds) for run in runs)


def measure(case: Case, selex: Selex, peers: dict[str, Any], rows: int) -> dict[str, Any] | None:
    if (expected := answer(selex, case)) is None:
        return None
    table = table_of(case, rows)
    timed = {"selex": seconds(ways(selex, case, table), 3)}
    result: dict[str, Any] = {"name": case.name, "variant": case.variant, "sql": case.sql}
    if not case.variant:
        result |= {f"us for {few}": seconds(ways(selex, case, table[:few]), 5) * 1e6 for few in (1, 1000)}
    for name, peer in peers.items():
        with contextlib.suppress(Exception):  # it may fail on a row that was not checked
            timed |= {name: seconds(ways(peer, case, table), 2)} if answer(peer, case) == expected else {}
    return result | {"ns per row": {name: value / rows * 1e9 for name, value in timed.items()}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument(
        "--no-variants", action="store_true", help="skip nulls, long and dirty text, and column arguments"
    )
    parser.add_argument("--json", type=Path, help="also write the results here")
    args = parser.parse_args()
    selex, peers = Selex(), {"duckdb": DuckDb(), "polars": Polars(), "datafusion": DataFusion()}
    data = samples(50_000)
    cases = [*function_cases(selex, data), *cast_and_operator_cases(data), *string_cases(data)]
    chosen = (case for case in cases if re.search(args.only, case.name) and not (args.no_variants and case.variant))
    results = [result for case in chosen if (result := measure(case, selex, peers, args.rows))]
    for result in sorted(results, key=lambda result: -result["ns per row"]["selex"]):
        own, *others = result["ns per row"].items()
        line = f"{result['name']:32}{result['variant']:8}{own[1]:9.2f} ns/row"
        line += "".join(f"{result[key]:9.0f} {key}" for key in result if key.startswith("us"))
        if others:
            peer, best = min(others, key=lambda other: other[1])
            line += f"{best:9.2f} {peer:11}{best / own[1]:6.2f}x"
        print(line)
    if args.json:
        args.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
