"""Python functions in expressions."""

import datetime as dt
import traceback
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from selex.errors import PythonException
from selex.sql import Row, SparkSession
from selex.sql import functions as F


def test_a_decorator_a_struct_and_keywords(spark: SparkSession) -> None:
    @F.udf("struct<low: int, high: int>")
    def ends(a: int, b: int) -> dict[str, int]:
        return {"low": a, "high": b}

    assert spark.range(1).select(ends(b=F.lit(9), a="id")).collect() == [(Row(low=0, high=9),)]


def test_a_registered_function_sees_nulls(spark: SparkSession) -> None:
    spark.udf.register("shown", repr)
    assert spark.sql("SELECT shown(x) FROM VALUES (1), (NULL) AS t(x)").collect() == [("1",), ("None",)]


def test_a_row_that_is_not_needed_is_not_computed(spark: SparkSession) -> None:
    inverse = F.udf(lambda x: 1 / x, "double")
    assert spark.range(3).select(F.when(F.col("id") > 0, inverse("id"))).collect() == [(None,), (1.0,), (0.5,)]


def test_an_exception_keeps_its_traceback_and_names_the_row(spark: SparkSession) -> None:
    def picky(x: int) -> int:
        if x >= 20_000:
            raise KeyError(x)
        return x

    with pytest.raises(PythonException, match=r"picky.*KeyError: 20000.*row 20000") as raised:
        spark.range(50_000).select(F.udf(picky, "long")("id")).collect()
    assert isinstance(raised.value.__cause__, KeyError)
    assert "raise KeyError(x)" in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("result", "declared"), [("1", "int"), (KeyError(), "a int"), (1.5, "long"), ([None, "a"], "array<int>")]
)
def test_another_type_is_an_error(spark: SparkSession, result: Any, declared: str) -> None:
    with pytest.raises(PythonException, match=r"needs|is not a row"):
        spark.range(1).select(F.udf(lambda _: result, declared)("id")).collect()


def test_a_failure_can_go_to_the_errors_column(spark: SparkSession) -> None:
    spark.udf.register("parse", int, "int")
    rows = spark.createDataFrame(["1", "x", "3"], "string").selectExpr("parse(value) n", errors="problems").collect()
    assert [(row.n, [one.condition for one in row.problems]) for row in rows] == [
        (1, []),
        (None, ["FAILED_EXECUTE_UDF"]),
        (3, []),
    ]


def test_a_nondeterministic_function_runs_once_for_each_row_in_order(spark: SparkSession) -> None:
    seen: list[int] = []
    frame = spark.range(20_000).select(F.udf(seen.append, "int").asNondeterministic()("id").alias("x"))
    frame.selectExpr("x", "x + 1").collect()
    assert seen == list(range(20_000))


def test_functions_of_arrays_and_of_series(spark: SparkSession) -> None:
    twice = F.arrow_udf(lambda ids: pc.add(ids, ids), "long")
    label = F.pandas_udf(lambda ids: pd.DataFrame({"text": "#" + ids.astype(str)}), "text string")
    frame = spark.range(30_000).select(twice("id").alias("twice"), label("id").text.alias("label"))
    assert frame.tail(1) == [(59_998, "#29999")]
    # A consumer that holds the GIL must not block the threads that call the functions.
    assert pa.table(frame).num_rows == 30_000


@pytest.mark.parametrize("result", [pa.array([1]), pa.array(["a", "b"]), [1, 2]])
def test_an_arrow_function_must_give_its_type_for_each_row(spark: SparkSession, result: Any) -> None:
    with pytest.raises(PythonException):
        spark.range(2).select(F.arrow_udf(lambda _: result, "long")("id")).collect()


def test_functions_of_whole_batches(spark: SparkSession) -> None:
    halves = spark.range(3).mapInPandas(
        lambda frames: (one.assign(half=one.id / 2) for one in frames), "half FLOAT, id INT"
    )
    assert halves.mapInArrow(lambda batches: (one.slice(2) for one in batches), halves.schema).collect() == [(1.0, 2)]


def test_a_function_can_read_another_frame(spark: SparkSession) -> None:
    inner = spark.range(40_000).select(F.udf(abs, "long")("id"))
    rows = F.udf(lambda _: pa.table(inner).num_rows + inner.toArrow().num_rows, "long")
    assert spark.range(1).select(rows("id")).collect() == [(80_000,)]


def test_a_string_is_made_of_any_result(spark: SparkSession) -> None:
    assert spark.range(1).select(F.udf(lambda x: x + 1)("id"), F.udf(bool)("id")).collect() == [("1", "false")]


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "GMT+9"])
def test_series_are_in_the_zone_of_the_session(spark: SparkSession, zone: str) -> None:
    spark.conf.set("spark.sql.session.timeZone", zone)
    ten = dt.datetime(2024, 1, 1, 10)
    calls = [
        F.pandas_udf(lambda times: times.dt.hour, "int")("t"),
        F.hour(F.pandas_udf(lambda _: pd.Series([ten]), "timestamp")("t")),
        F.hour(F.pandas_udf(lambda times: times.dt.tz_localize("UTC"), "timestamp")("t")),
        F.hour(F.pandas_udf(lambda times: pd.DataFrame({"at": times}), "at timestamp")("t").at),
        F.hour(F.pandas_udf(lambda lists: lists, "array<timestamp>")(F.array("t"))[0]),
    ]
    frame = spark.sql("SELECT TIMESTAMP'2024-01-01 10:00' t")
    assert frame.select(calls).collect() == [(10, 10, 19, 10, 10)]
    assert frame.select("t", F.struct("t")).toPandas().values.tolist() == [[ten, {"t": ten}]]
