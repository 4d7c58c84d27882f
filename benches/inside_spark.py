"""Spark's own `selectExpr` against `selex.spark.selectExpr`, in Spark on this machine, from Parquet to nowhere.

It counts the processor time of the JVM and the Python workers together, as that is what a cluster pays for.

usage: inside_spark.py [ROWS]    (needs pyspark and psutil)
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import psutil

import selex

COLUMNS = [
    "id",
    "string(1990 + id % 30) year",
    "concat('Make ', id % 1000, ' <user', id, '@example.com>') make",
    "date_format(timestamp_seconds(id * 997), 'dd/MM/yyyy HH:mm:ss') sold",
    "to_json(named_struct('id', id, 'user', named_struct('name', concat('n', id), 'age', id % 90),"
    " 'tags', array('a', string(id)), 'note', repeat('x', int(id % 50)))) doc",
    "sequence(id, id + 7) scores",
]
JOBS = {
    "arithmetic": ["id * 3 + 1", "id % 97"],
    "cast and upper": ["cast(year as int)", "upper(make)"],
    "lambdas": ["aggregate(transform(scores, x -> x * 2), 0L, (sum, x) -> sum + x)"],
    "regular expressions": [r"regexp_extract(make, '<(\\w+)@', 1)", r"regexp_replace(make, '\\d+', '#')"],
    "parse and format times": ["date_format(to_timestamp(sold, 'dd/MM/yyyy HH:mm:ss'), 'yyyy-MM-dd HH:mm')"],
    "from_json": ["from_json(doc, 'id BIGINT, user STRUCT<name: STRING, age: INT>, tags ARRAY<STRING>')"],
    "get_json_object, three paths": [f"get_json_object(doc, '$.{path}')" for path in ["id", "user.name", "tags[1]"]],
}


def processor_seconds() -> float:
    """What this process and all below it have used so far."""
    own = psutil.Process()
    return float(sum(sum(process.cpu_times()[:4]) for process in [own, *own.children(recursive=True)]))


def best_seconds(make_frame: Callable[[], Any]) -> float:
    """The best of three runs, after one that warms up the JVM and the Python workers."""
    times = []
    for _ in range(4):
        start = processor_seconds()
        make_frame().write.format("noop").mode("overwrite").save()
        times.append(processor_seconds() - start)
    return min(times[1:])


def main() -> None:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    from pyspark.sql import SparkSession

    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark, tempfile.TemporaryDirectory() as folder:
        spark.range(rows).selectExpr(*COLUMNS).write.parquet(folder, mode="overwrite")
        frame = spark.read.parquet(folder)
        print("| Job | Spark, CPU s | selex inside Spark, CPU s | Gain |\n|---|---|---|---|")
        for name, exprs in JOBS.items():
            own = best_seconds(partial(frame.selectExpr, *exprs))
            inside = best_seconds(partial(selex.spark.selectExpr, frame, *exprs))
            print(f"| {name} | {own:.2f} | {inside:.2f} | {own / inside:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
