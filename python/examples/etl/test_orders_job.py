"""The job's tests. They pass on PySpark too, once `selex` is `pyspark` in the imports of both files."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import orders_job as job
import pytest

from selex.errors import AnalysisException, DateTimeException
from selex.sql import DataFrame, Row, SparkSession
from selex.sql import functions as F
from selex.testing import assertDataFrameEqual, assertSchemaEqual

BOOK = '{"sku": "B1", "quantity": 2, "price": 12.50}'
GAME = '{"sku": "G1", "quantity": 1, "price": 59.99}'
RAW = [
    ("1", " Ada@Example.com ", "2024-02-28 10:00", "2024-02-28 10:00", "paid", f"[{BOOK}]"),
    ("1", "ada@example.com", "2024-02-28 10:00", "2024-02-28 11:30", "shipped", f"[{BOOK}, {GAME}]"),
    ("2", "ada@example.com", "29/02/2024 09:15", "2024-02-29 09:15", None, f"[{BOOK}]"),
    ("3", "bo@example.org", "2024-02-29 12:00", "2024-02-29 12:00", "cancelled", f"[{GAME}]"),
    (
        "4",
        "cy@example.org",
        "2024-03-01 08:00",
        "2024-03-01 08:00",
        "paid",
        '[{"sku": "X", "quantity": 3, "price": 1}]',
    ),
    ("x5", "nobody", "2024-02-30 08:00", "2024-03-01 08:00", "paid", "[{"),
]


@pytest.fixture(scope="session")
def spark() -> Iterator[SparkSession]:
    session = (
        SparkSession.builder.master("local[2]")
        .appName("orders-tests")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "1")
        .getOrCreate()
    )
    session.sparkContext.setLogLevel("ERROR")
    yield session
    session.stop()


@pytest.fixture
def raw(spark: SparkSession) -> DataFrame:
    return spark.createDataFrame(RAW, job.RAW_SCHEMA)


@pytest.fixture
def products(spark: SparkSession) -> DataFrame:
    rows = [("B1", "books", Decimal("0.07")), ("G1", "games", Decimal("0.19"))]
    return spark.createDataFrame(rows, "sku STRING, category STRING, tax DECIMAL(3, 2)")


@pytest.fixture
def lines(raw: DataFrame, products: DataFrame) -> DataFrame:
    return job.order_lines(job.latest_versions(job.clean(raw).where("size(problems) = 0")), products)


def test_cleaning_gives_the_columns_their_types(spark: SparkSession, raw: DataFrame) -> None:
    expected = spark.createDataFrame(
        [],
        "order_id BIGINT, email STRING, placed_at TIMESTAMP, updated_at TIMESTAMP, status STRING, "
        "items ARRAY<STRUCT<sku: STRING, quantity: INT, price: DECIMAL(9, 2)>>, problems ARRAY<STRING>",
    )
    assertSchemaEqual(job.clean(raw).schema, expected.schema)


def test_both_date_formats_and_the_default_status(raw: DataFrame) -> None:
    row = job.clean(raw).where(F.col("order_id") == 2).collect()[0]
    assert (row.placed_at, row.status) == (dt.datetime(2024, 2, 29, 9, 15), "NEW")
    assert row["items"] == [Row(sku="B1", quantity=2, price=Decimal("12.50"))]


def test_a_bad_row_names_all_its_problems(raw: DataFrame) -> None:
    problems = [row.problems for row in job.clean(raw).collect()]
    assert problems == [[]] * 5 + [["order_id", "email", "placed_at", "items"]]


@pytest.mark.parametrize(("email", "is_valid"), [("a@b.co", True), ("a b@c.de", False), ("a@b", False), (None, False)])
def test_emails(raw: DataFrame, email: str | None, is_valid: bool) -> None:
    row = job.clean(raw.limit(1).withColumn("email", F.lit(email).cast("string"))).collect()[0]
    assert ("email" not in row.problems) == is_valid


def test_a_bad_update_time_stops_the_job(raw: DataFrame) -> None:
    with pytest.raises(DateTimeException) as raised:
        job.clean(raw.withColumn("updated_at", F.col("status"))).collect()
    assert raised.value.getCondition() == "CAST_INVALID_INPUT"


def test_a_missing_column_is_found_before_any_data_is_read(raw: DataFrame) -> None:
    with pytest.raises(AnalysisException, match="UNRESOLVED_COLUMN"):
        job.clean(raw.drop("items"))


def test_only_the_latest_version_counts(raw: DataFrame) -> None:
    latest = job.latest_versions(job.clean(raw)).where("order_id = 1")
    assertDataFrameEqual(latest.select("status"), [Row(status="SHIPPED")])


def test_lines_are_priced_with_tax(spark: SparkSession, lines: DataFrame) -> None:
    expected = spark.createDataFrame(
        [
            (1, "books", Decimal("26.75")),
            (1, "games", Decimal("71.39")),
            (2, "books", Decimal("26.75")),
            (4, "unknown", Decimal(3)),
        ],
        "order_id BIGINT, category STRING, amount DECIMAL(33, 2)",
    )
    assertDataFrameEqual(lines.select("order_id", "category", "amount"), expected)


def test_the_customer_report(lines: DataFrame) -> None:
    expected = [
        Row("a***@example.com", 2, Decimal("124.89"), ["books", "games"], dt.date(2024, 2, 29), "gold"),
        Row("c***@example.org", 1, Decimal("3.00"), ["unknown"], dt.date(2024, 3, 1), "bronze"),
    ]
    assertDataFrameEqual(job.customer_report(lines), expected)


def test_the_daily_report(lines: DataFrame) -> None:
    report = job.daily_report(lines)
    assert report.columns == ["day", "books", "games", "so_far"]
    assert [str(row.so_far) for row in report.collect()] == ["98.14", "124.89", "124.89"]


def test_analysts_can_query_the_lines(spark: SparkSession, lines: DataFrame) -> None:
    lines.createOrReplaceTempView("lines")
    best = spark.sql(
        "SELECT sku, sum(quantity) AS sold FROM lines GROUP BY sku HAVING sold >= :least ORDER BY 2 DESC", {"least": 3}
    )
    assert best.toPandas().to_dict("list") == {"sku": ["B1", "X"], "sold": [4, 3]}


def test_the_whole_job_from_file_to_files(
    spark: SparkSession, raw: DataFrame, products: DataFrame, tmp_path: Path
) -> None:
    raw.write.csv(f"{tmp_path}/raw", header=True, escape='"')
    job.run(spark, f"{tmp_path}/raw", products, f"{tmp_path}/out")
    assert [row.email for row in spark.read.json(f"{tmp_path}/out/rejected").collect()] == ["nobody"]
    assert spark.read.parquet(f"{tmp_path}/out/lines").where("category = 'books'").count() == 2
    assert spark.read.parquet(f"{tmp_path}/out/customers").agg(F.sum("spent")).collect() == [(Decimal("127.89"),)]
