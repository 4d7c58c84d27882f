"""Fills corpus/ with seeds from the recorded conformance cases."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
CASES = HERE.parent / "tests/conformance/cases"
SEEDS_FOR_EACH = 600

# For each target that reads strings, the statements whose string literals suit it.
STATEMENTS = {
    "json": r"json",
    "csv": r"_csv\(",
    "casts": r"(?i)cast\(",
    "patterns": r"to_timestamp|to_date|date_format|to_number|to_char|format_number|format_string",
    "regex": r"(?i)regexp|rlike|split\(",
}


def seeds(case: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each target that the case has an input for, and that input."""
    sql = case["sql"]
    literals = [re.sub(r"\\([\\'])", r"\1", text) for text in re.findall(r"'((?:[^'\\]|\\.)*)'", sql)]
    yield "sql", sql
    yield from (("ddl", json.dumps(column["type"])) for column in case.get("columns", []))
    yield from (("ddl", text) for text in literals if re.search(r"\b(INT|STRING|ARRAY|DECIMAL)\b", text))
    for target, statement in STATEMENTS.items():
        if re.search(statement, sql):
            # The first literal is mostly a pattern or a path, and the rest are rows.
            yield from ((target, text if target == "casts" else f"{literals[0]}\n{text}") for text in literals)


def main() -> None:
    found: dict[str, set[str]] = {}
    for path in CASES.glob("*.jsonl.gz"):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                for target, seed in seeds(json.loads(line)):
                    found.setdefault(target, set()).add(seed)
    for target, all_seeds in found.items():
        folder = HERE / "corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(random.sample(sorted(all_seeds), min(len(all_seeds), SEEDS_FOR_EACH))):
            (folder / f"seed-{number}").write_bytes(seed.encode(errors="replace"))


if __name__ == "__main__":
    main()
