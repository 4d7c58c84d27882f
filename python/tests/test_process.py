"""What the package does to its process: imports, the GIL, signals and `fork`."""

import gc
import multiprocessing
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import pytest

from selex.errors import PySparkException
from selex.sql import SparkSession

ENDLESS = "SELECT max(hash(id)) FROM range(1000000000000)"


def run(script: str) -> str:
    prelude = "from selex.sql import SparkSession, functions as F\nspark = SparkSession.builder.getOrCreate()\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(script)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=120, check=True).stdout


def test_rows_need_no_other_package() -> None:
    script = """
        import sys
        print(spark.createDataFrame([(1,)]).count(), {"pyarrow", "pandas", "numpy", "pyspark"} & set(sys.modules))
    """
    assert run(script) == "1 set()\n"


@pytest.mark.parametrize(
    "query", [f"spark.sql('{ENDLESS}')", "spark.range(10**12).filter(F.udf(lambda x: False, 'boolean')('id'))"]
)
def test_ctrl_c_stops_a_query_and_the_session_lives_on(query: str) -> None:
    script = f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        try:
            {query}.toArrow()
        except KeyboardInterrupt:
            print(spark.range(3).count())
    """
    assert run(script) == "3\n"


def test_another_thread_runs_during_a_query_and_can_stop_it(spark: SparkSession) -> None:
    finished = threading.Event()

    def interrupt() -> None:
        while not finished.is_set():
            time.sleep(0.05)
            spark.interruptAll()

    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(PySparkException, match="QUERY_CANCELLED"):
            spark.sql(ENDLESS).collect()
    finally:
        finished.set()


def total(rows: int) -> int:
    return int(SparkSession.active().range(rows).selectExpr("sum(id)").collect()[0][0])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_starts_threads_of_its_own(spark: SparkSession) -> None:
    expected = total(500_000)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(total, [500_000] * 2).get(timeout=60) == [expected] * 2


def test_file_access_can_be_denied(spark: SparkSession, tmp_path: Path) -> None:
    closed = spark.newSession()
    closed.denyFileAccess()
    for session in (closed, closed.newSession()):
        with pytest.raises(PySparkException, match="FILE_ACCESS_DENIED"):
            session.range(1).write.csv(str(tmp_path / "out"))
    assert not list(tmp_path.iterdir())


def test_results_count_against_the_memory_limit(spark: SparkSession) -> None:
    small = spark.newSession()
    small.conf.set("selex.memoryLimit", "4m")
    with pytest.raises(PySparkException, match="UNABLE_TO_ACQUIRE_MEMORY"):
        small.range(10**12).toArrow()


def test_collected_rows_are_independent_and_the_collector_stays_on(spark: SparkSession) -> None:
    first, second = spark.range(2).collect()
    first.__fields__ = ["renamed"]
    assert (first.renamed, second.id, gc.isenabled()) == (0, 1, True)
