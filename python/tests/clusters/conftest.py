"""Local clusters, which listen on loopback only."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import pytest


@pytest.fixture(scope="module")
def ray(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Any]:
    """Ray with two workers."""
    home = tmp_path_factory.mktemp("home")
    # Without this file, Ray asks the metadata addresses of three clouds where it runs, even with its statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # On any system, this makes Ray's address 127.0.0.1.
        module = pytest.importorskip("ray")
        module.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=200 << 20)
        yield module
        module.shutdown()


@pytest.fixture(scope="module")
def spark_environment() -> Iterator[dict[str, str]]:
    pytest.importorskip("pyspark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        yield dict(os.environ)


@pytest.fixture(scope="module")
def cluster(spark_environment: dict[str, str]) -> Iterator[Any]:
    """Spark with two executors, each a process of its own."""
    from pyspark.sql import SparkSession

    settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false", "spark.master.rest.enabled": "false"}
    with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate() as session:
        yield session
