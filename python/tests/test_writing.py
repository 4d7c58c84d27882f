"""Where Python's writes go."""

from pathlib import Path

import pyarrow.parquet as pq

from selex.sql import SparkSession


def test_partitions_can_be_written_one_by_one(spark: SparkSession, tmp_path: Path) -> None:
    for day in (1, 2):
        spark.range(1).write.parquet(tmp_path / "t" / f"day={day}")
    assert [tuple(row) for row in spark.read.parquet(tmp_path / "t").collect()] == [(0, 1), (0, 2)]


def test_a_folder_stays_a_folder_and_a_file_name_is_one_file(spark: SparkSession, tmp_path: Path) -> None:
    (tmp_path / "old.parquet").mkdir()
    for name in ("old.parquet", "cars.parquet"):
        spark.range(3).selectExpr("id / 2 AS half").write.parquet(tmp_path / name, mode="overwrite")
        assert pq.read_table(tmp_path / name).to_pydict() == {"half": [0, 0.5, 1]}
    assert (tmp_path / "old.parquet").is_dir()
    assert (tmp_path / "cars.parquet").is_file()
