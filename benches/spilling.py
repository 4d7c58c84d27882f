"""Runs each operator that spills on data ten times the size of selex.memoryLimit, and prints time and peak memory.

    python benches/spilling.py --selex target/release/selex

Each job runs in a process of its own and has its answer checked. Its peak resident memory must stay within 1.25 times
the limit plus 100 MB, or the exit status is 1. The rows are computed as they are read, and the first job shows what
that alone takes. Spill files go to the system's temporary folder, which needs room for thirty times the limit.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import dataclass

ROW_BYTES = 100
"""The size of a row of `t` in Arrow's layout: two BIGINTs, and a string of 80 bytes with its offset."""

TABLE = "SELECT id, xxhash64(id) AS k, rpad(hex(xxhash64(id, 1)), 80, '.') AS text FROM range({rows})"


@dataclass
class Job:
    name: str
    query: str
    """It reads every byte of its operator's output, and gives the number of rows in `t` if that output is right."""


JOBS = [
    Job("no operator", "SELECT count_if(length(text) = 80 AND k = xxhash64(id)) FROM t"),
    Job(
        "sort by number",
        "SELECT count_if(length(text) = 80 AND k = xxhash64(id)) + 1 FROM (FROM t ORDER BY k OFFSET 1)",
    ),
    Job(
        "sort by text",
        "SELECT count_if(length(text) = 80 AND k = xxhash64(id)) + 1 FROM (FROM t ORDER BY text OFFSET 1)",
    ),
    Job(
        "grouping",
        "SELECT sum(n) FROM (SELECT text, count(*) AS n, max(k) AS k, min(id) AS id FROM t GROUP BY text) "
        "WHERE length(text) = 80 AND k = xxhash64(id)",
    ),
    Job("DISTINCT", "SELECT count_if(length(text) = 80 AND k = xxhash64(id)) FROM (SELECT DISTINCT * FROM t)"),
    Job("count(DISTINCT)", "SELECT count(DISTINCT text, k, id) FROM t"),
    Job("join", "SELECT count_if(a.text = b.text AND a.id = b.id) FROM t a JOIN t b ON a.k = b.k"),
    Job(
        "window, 1,000 partitions",
        "SELECT count_if(length(text) = 80 AND k = xxhash64(id) AND n = id DIV 1000 + 1) "
        "FROM (SELECT *, row_number() OVER (PARTITION BY id % 1000 ORDER BY id) AS n FROM t)",
    ),
    Job(
        "window, one partition",
        "SELECT count_if(length(text) = 80 AND id >= 0 AND n > 0 AND coalesce(before <= k, n = 1) AND most = k) "
        "FROM (SELECT *, rank() OVER w AS n, lag(k) OVER w AS before, max(k) OVER w AS most "
        "FROM t WINDOW w AS (ORDER BY k))",
    ),
]


def measure(command: list[str]) -> tuple[str, float, int]:
    """The last line that `command` prints, its seconds, and its peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        lines = child.stdout.read().splitlines()
        _, _, usage = os.wait4(child.pid, 0)
    return lines[-1] if lines else "", time.perf_counter() - start, usage.ru_maxrss >> 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--selex", default="selex", help="the shell to measure")
    parser.add_argument("--megabytes", type=int, default=100, help="the memory limit")
    parser.add_argument("--threads", type=int, default=0, help="0 is one for each core")
    parser.add_argument("--only", default="", help="comma-separated name prefixes, such as sort,join")
    arguments = parser.parse_args()
    rows = (10 * arguments.megabytes << 20) // ROW_BYTES
    bound = arguments.megabytes * 5 // 4 + 100
    shell = [arguments.selex, "--format", "csv"]
    shell += ["--conf", f"selex.memoryLimit={arguments.megabytes}m", "--conf", f"selex.threads={arguments.threads}"]
    print(f"{rows:,} rows of {ROW_BYTES} bytes, a limit of {arguments.megabytes} MB, and a bound of {bound} MB")

    has_failed = False
    for job in JOBS:
        if not job.name.startswith(tuple(arguments.only.split(","))):
            continue
        query = f"WITH t AS ({TABLE.format(rows=rows)}) {job.query}"
        answer, seconds, megabytes = measure([*shell, "-e", query])
        problem = ""
        if answer != str(rows):
            problem = "failed, or gave a wrong answer"
        elif megabytes > bound:
            problem = "over the bound"
        has_failed |= bool(problem)
        print(f"{job.name:26}{seconds:7.2f} s{megabytes:7} MB  {problem}".rstrip(), flush=True)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
