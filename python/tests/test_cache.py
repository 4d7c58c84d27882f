"""Frames and views whose rows the session keeps."""

import itertools

import pytest

from selex import StorageLevel
from selex.errors import AnalysisException
from selex.sql import SparkSession
from selex.sql import functions as F


def test_a_cached_frame_gives_the_same_rows_until_it_is_unpersisted(spark: SparkSession) -> None:
    counter = itertools.count()
    frame = spark.range(2).select(F.udf(lambda _: next(counter), "long").asNondeterministic()("id").alias("n"))
    total = frame.agg(F.sum("n"))
    assert (frame.is_cached, frame.storageLevel) == (False, StorageLevel.NONE)
    assert frame.cache() is frame
    assert (frame.is_cached, frame.storageLevel) == (True, StorageLevel.MEMORY_AND_DISK_DESER)
    assert [total.collect()[0][0] for _ in range(2)] == [1, 1]
    assert not frame.unpersist().is_cached
    assert total.collect()[0][0] == 5


def test_the_catalog_caches_views(spark: SparkSession) -> None:
    frame = spark.range(3)
    frame.createTempView("v")
    spark.catalog.cacheTable("v", StorageLevel.DISK_ONLY)
    assert spark.catalog.isCached("v")
    assert repr(frame.storageLevel) == "StorageLevel(True, False, False, False, 1)"
    assert str(frame.storageLevel) == "Disk Serialized 1x Replicated"
    spark.catalog.refreshTable("v")
    assert frame.count() == 3
    spark.catalog.uncacheTable("v")
    assert not spark.catalog.isCached("v")
    frame.cache()
    spark.catalog.clearCache()
    assert not spark.catalog.isCached("v")
    with pytest.raises(AnalysisException):
        spark.catalog.isCached("missing")
