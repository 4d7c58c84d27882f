"""Converts JSON whose keys are ids to Parquet, with selex's shell and with DuckDB, and prints time and peak memory.

    python benches/keyed_json.py --selex target/release/selex

Each engine runs in a process of its own, infers the schema itself, and has its result checked against the generator.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

PATIENCE = 20
"""The seconds after which an engine is stopped."""


def write_lines(file: TextIO, size: int) -> int:
    """Writes JSON Lines whose records hold an object keyed by ids, and returns the sum of all `qty`."""
    chance = random.Random(1)
    written = total = row = 0
    while written < size:
        members = []
        for sku in chance.sample(range(1_000_000), chance.randint(1, 8)):
            qty = chance.randrange(500)
            members.append(f'"sku{sku}":{{"qty":{qty},"price":{chance.randrange(100, 99_999) / 100}}}')
            total += qty
        written += file.write(f'{{"id":{row},"store":"store {row % 977}","stock":{{{",".join(members)}}}}}\n')
        row += 1
    return total


def write_document(file: TextIO, size: int) -> int:
    """Writes one object that is keyed by ids, and returns the sum of all `qty`."""
    chance = random.Random(2)
    written = total = row = 0
    while written < size:
        qty = chance.randrange(500)
        record = f'"name":"item {row}","qty":{qty},"price":{chance.randrange(100, 99_999) / 100},"tags":["a","b"]'
        written += file.write(f'{"," if row else "{"}"u{chance.getrandbits(64):016x}":{{{record}}}')
        total += qty
        row += 1
    file.write("}")
    return total


@dataclass
class Shape:
    name: str
    write: Callable[[TextIO, int], int]
    duckdb_query: str
    """What DuckDB copies to Parquet, in the same shape as selex's result."""
    records: str
    """An expression for the records of the result, each of which has a `qty`."""


SHAPES = [
    Shape("lines", write_lines, "FROM read_json('{path}')", "unnest(map_values(stock))"),
    Shape(
        "document",
        write_document,
        "SELECT unnest(map_keys(json)) AS key, unnest(map_values(json)) AS value "
        "FROM read_json('{path}', maximum_object_size = {size})",
        "value",
    ),
]


def duckdb(sql: str) -> list[str]:
    """A command that runs `sql`. Importing DuckDB here would add to the peak memory of each child."""
    return [sys.executable, "-c", "import duckdb, sys; print(duckdb.execute(sys.argv[1]).fetchall()[0][0])", sql]


def measure(command: list[str]) -> tuple[float, int]:
    """The seconds and the peak megabytes of `command`, which is stopped after `PATIENCE`."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    timer = threading.Timer(PATIENCE, os.kill, [child.pid, signal.SIGALRM])
    timer.start()
    _, status, usage = os.wait4(child.pid, 0)
    timer.cancel()
    if status not in (0, signal.SIGALRM):
        raise SystemExit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss >> 10


def generate(shape: Shape, folder: Path, size: int) -> tuple[Path, int]:
    """The input of `shape` and the sum of its `qty`. It is written unless an earlier run left it in `folder`."""
    source = folder / f"{shape.name}-{size}.json"
    total = source.with_suffix(".total")
    if not total.exists():
        with source.open("w") as file:
            total.write_text(str(shape.write(file, size)))
    return source, int(total.read_text())


def compare(shape: Shape, folder: Path, selex: str, size: int, runs: int) -> None:
    source, total = generate(shape, folder, size)
    output = folder / "out.parquet"
    query = shape.duckdb_query.format(path=source, size=source.stat().st_size + 1024)
    commands = {
        "selex": [selex, "select", str(source), "-o", str(output)],
        "duckdb": duckdb(f"COPY ({query}) TO '{output}'"),
    }
    for engine, command in commands.items():
        results = []
        for _ in range(runs):
            output.unlink(missing_ok=True)
            results.append(measure(command))
            if results[-1][0] >= PATIENCE:
                break
        seconds, megabytes = min(results)
        if seconds >= PATIENCE:
            print(f"{shape.name:10}{engine:8}stopped after {PATIENCE} s, at {megabytes} MB", flush=True)
            continue
        check = duckdb(f"SELECT sum(record.qty) FROM (SELECT {shape.records} AS record FROM '{output}')")
        if int(subprocess.check_output(check).split()[-1]) != total:
            raise SystemExit(f"{engine} lost values of {shape.name}")
        print(f"{shape.name:10}{engine:8}{seconds:7.2f} s{megabytes:7} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--selex", default="selex", help="the shell to measure")
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument("--data", help="a folder that keeps the inputs for later runs")
    arguments = parser.parse_args()
    print(f"Of DuckDB's time, {measure(duckdb('SELECT 1'))[0]:.2f} s is the start of Python.")
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            compare(
                shape, Path(arguments.data or folder), arguments.selex, arguments.megabytes * 1_000_000, arguments.runs
            )


if __name__ == "__main__":
    main()
