"""Turns templates into questions: a select item, and rows to run it on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from pipe import ANSI, ZONE, Json

from .templates import AREAS, HOLE, expansions
from .trees import Tree
from .values import COLUMN_NAMES, EVERY, FAMILIES, POOLS, Pool, pool_named

EVERY_AREA = [*AREAS, "coercion", "nested"]
TREES = 3000
ROWS = 6
ZONES = ["Europe/Warsaw", "America/Los_Angeles", "Asia/Shanghai", "Australia/Lord_Howe"]
COERCED_AREAS = ("math", "strings", "datetime", "collections")
SIZE_ARGUMENTS = re.compile(r"repeat|pad|space|sequence|insert|format_number|round|ceil|floor")


@dataclass
class Question:
    select: str
    columns: list[Pool]
    rows: list[list[str]]
    conf: dict[str, str]

    def case(self, rows: list[list[str]]) -> Json:
        def typed(row: list[str]) -> Iterator[str]:
            for i, cell in enumerate(row):
                all_null = all(other[i] == "NULL" for other in rows) and self.columns[i].type != "VOID"
                yield f"CAST(NULL AS {self.columns[i].type})" if all_null else cell

        values = ", ".join(f"({', '.join(typed(row))})" for row in rows)
        names = ", ".join(COLUMN_NAMES[: len(self.columns)])
        case: Json = {"sql": f"SELECT {self.select} FROM VALUES {values} AS t({names})"}
        return case | ({"conf": self.conf} if self.conf else {})


def questions(area: str, r: Random, scale: float) -> Iterator[Question]:
    if area == "nested":
        for _ in range(int(TREES * scale)):
            tree = Tree(r)
            yield question(tree.grow(), tree.columns, r, area)
    else:
        for template in coerced_templates(r, scale) if area == "coercion" else templates(area, r, scale):
            yield question(*filled(template, r, area), r, area)


def templates(area: str, r: Random, scale: float) -> Iterator[str]:
    for count, group in AREAS[area]:
        for template in expansions(group):
            yield from [template] * int(count * scale + r.random())


def coerced_templates(r: Random, scale: float) -> Iterator[str]:
    """Each function again, with one argument of some other type."""
    for template in (each for area in COERCED_AREAS for _, group in AREAS[area] for each in expansions(group)):
        holes = [hole for hole in HOLE.finditer(template) if not hole[1]]
        for _ in range(int(3 * scale + r.random()) if holes else 0):
            hole = holes[0] if SIZE_ARGUMENTS.search(template) else r.choice(holes)
            other = r.choice(["tiny", "numstr", "null"] if re.search("space|sequence", template) else EVERY)
            yield f"{template[: hole.start()]}{{{other}}}{template[hole.end() :]}"


def filled(template: str, r: Random, area: str) -> tuple[str, list[Pool]]:
    """The template with a column or a constant in each hole, and the pools of those columns."""
    chosen = {letter: r.choice(family) for letter, family in FAMILIES.items()}
    columns: list[Pool] = []

    def fill(hole: re.Match[str]) -> str:
        source = pool_named(re.sub("[A-Z]", lambda letter: chosen[letter[0]], hole[2]))
        if hole[1] or (columns and area != "aggregates" and r.random() < 0.25):
            return source.draw(r)
        columns.append(source)
        return COLUMN_NAMES[len(columns) - 1]

    return HOLE.sub(fill, template), columns


def question(expression: str, columns: list[Pool], r: Random, area: str) -> Question:
    select = expression + ("" if r.random() < 0.12 else " AS r")
    columns = columns or [POOLS["few"]]
    null_share = r.choice([0, 0.2]) / len(columns) ** 0.5
    rows = [["NULL" if r.random() < null_share else column.draw(r) for column in columns] for _ in range(ROWS)]
    conf = {ANSI: "false"} if r.random() < (0.5 if area == "nested" else 0.3) else {}
    if re.search(r"(?i:timestamp|unixtime)|\d-\d\d-\d", select + str(rows)) and r.random() < 0.4:
        conf[ZONE] = r.choice(ZONES)
    if area == "time":
        conf["spark.sql.timeType.enabled"] = "true"
    return Question(select, columns, rows, conf)
