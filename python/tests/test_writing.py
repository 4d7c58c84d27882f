"""Where Python's writes go."""

import os
import struct
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from selex.sql import SparkSession
from selex.sql import functions as F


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


@pytest.mark.skipif(sys.platform != "linux", reason="access control lists are kept on Linux")
@pytest.mark.parametrize("mode", ["overwrite", "append"])
def test_an_access_control_list_is_kept(spark: SparkSession, tmp_path: Path, mode: str) -> None:
    # Each entry is a kind, rights and an id. The owner may write, and only the user 1234 may also read.
    no_id = 2**32 - 1
    entries = [(1, 6, no_id), (2, 4, 1234), (4, 0, no_id), (16, 4, no_id), (32, 0, no_id)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    path = tmp_path / "t.csv"
    spark.range(1).write.csv(path)
    try:
        os.setxattr(path, "system.posix_acl_access", access_list)
    except OSError:
        pytest.skip("this file system has no access control lists")

    spark.range(1).write.csv(path, mode=mode)
    files = list(path.iterdir()) if mode == "append" else [path]
    assert {os.getxattr(file, "system.posix_acl_access") for file in files} == {access_list}


def test_text_is_written_and_read_with_its_file(spark: SparkSession, tmp_path: Path) -> None:
    path = tmp_path / "lines.txt"
    spark.sql("VALUES ('a'), ('b')").write.text(path, lineSep="|")
    assert [row.value for row in spark.read.text(path, True).collect()] == ["a|b|"]
    lines = spark.read.text(path, lineSep="|")
    rows = lines.select("value", lines["_metadata"].file_name, F.input_file_name()).collect()
    assert [tuple(row) for row in rows] == [(value, "lines.txt", path.as_uri()) for value in "ab"]
