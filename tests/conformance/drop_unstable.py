#!/usr/bin/env python3
"""Drop the cases that Spark's generated code answers differently from its interpreter: drop_unstable.py FILE..."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pipe import Engine, Json, read_cases, write_cases
from record import ORACLE, with_answer

GENERATED_CODE = {
    "spark.sql.optimizer.excludedRules": "org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation",
    "spark.sql.codegen.wholeStage": "true",
    "spark.sql.codegen.factoryMode": "FALLBACK",
}


def main() -> None:
    with closing(Engine(ORACLE)) as spark:
        for path in map(Path, sys.argv[1:]):
            cases = list(read_cases(path))
            kept = list(stable(spark, cases))
            write_cases(path, kept)
            print(path.name, len(kept), "of", len(cases), flush=True)


def stable(spark: Engine, cases: list[Json]) -> Iterator[Json]:
    for case in cases:
        reply = spark.run(case | {"conf": case.get("conf", {}) | GENERATED_CODE})
        other = {} if "crash" in reply else with_answer(case, reply)
        if "error" in case and "error" in other:
            yield case if case["error"] == other["error"] else case | {"error": "*"}
        elif outcome(case) == outcome(other):
            yield case
        else:
            print("  dropped:", case["sql"][:200])


def outcome(case: Json) -> tuple[object, list[object]]:
    return case.get("columns"), sorted(case.get("rows", []), key=repr)


if __name__ == "__main__":
    main()
