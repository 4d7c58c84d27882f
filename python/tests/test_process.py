"""What the package does to its process: imports, the GIL, signals and `fork`."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pytest

from selex import Projection
from selex.errors import PySparkException
from selex.sql import SparkSession
from selex.sql import functions as F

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


def test_python_objects_count_and_an_iterator_keeps_few(spark: SparkSession) -> None:
    small = spark.newSession()
    small.conf.set("selex.memoryLimit", "4m")
    frame = small.range(1000).selectExpr("sequence(int(id), int(id) + 199) a")
    with pytest.raises(PySparkException, match="UNABLE_TO_ACQUIRE_MEMORY"):
        frame.collect()
    assert [row.a[-1] for row in frame.toLocalIterator()] == list(range(199, 1199))


def test_an_iterator_gives_the_rows_before_one_that_fails(spark: SparkSession) -> None:
    rows = spark.range(10).selectExpr("6 div (3 - id) n").toLocalIterator()
    assert [next(rows).n for _ in range(3)] == [2, 3, 6]
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        next(rows)


def test_an_iterator_over_a_udf_can_be_left_unread(spark: SparkSession) -> None:
    spark.udf.register("successor", lambda x: x + 1, "long")
    assert next(spark.range(10**12).selectExpr("successor(id) n").toLocalIterator()).n == 1


def test_collected_rows_are_independent_and_the_collector_stays_on(spark: SparkSession) -> None:
    first, second = spark.range(2).collect()
    first.__fields__ = ["renamed"]
    assert (first.renamed, second.id, gc.isenabled()) == (0, 1, True)


@pytest.mark.parametrize(
    "work",
    [
        "pa.table(spark.range(10**13).where('hash(id) = 0 AND id < 0'))",
        "pa.table(spark.range(10**13).select(F.udf(abs, 'long').asNondeterministic()('id').alias('x')).where('x < 0'))",
        "spark.createDataFrame(pa.RecordBatchReader.from_stream(spark.range(10**13).where('hash(id) % 9999 = 0')))",
        "Projection('a INT', 'aggregate(sequence(1, 99999), nvl(a, 0), (t, x) -> hash(t, x))',"
        " conf={'selex.batchSize': 1})(pa.record_batch({'a': pa.nulls(10**6)}))",
    ],
)
def test_ctrl_c_stops_streams_and_projections(work: str) -> None:
    """None of these ends by itself."""
    script = f"""
        import signal, threading, pyarrow as pa
        from selex import Projection
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        try:
            {work}
        except BaseException as error:
            print("KeyboardInterrupt" in repr(error), spark.range(3).count())
    """
    assert run(script) == "True 3\n"


def in_a_forked_child(work: Callable[[], object]) -> Any:
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(60)
            os.write(writer, pickle.dumps(work()))
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    with open(reader, "rb") as pipe:
        return pickle.load(pipe)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("is_warm", [False, True])
@pytest.mark.parametrize(
    "expr", ["uuid()", "rand()", "randn()", "randstr(20)", "uniform(0D, 1D)", "string(shuffle(sequence(1, 30)))"]
)
def test_forked_children_draw_their_own_random_values(spark: SparkSession, expr: str, is_warm: bool) -> None:
    project = Projection("a INT", [f"{expr} x", "rand(7) seeded"])
    frame = spark.range(1).selectExpr(expr)

    def draw() -> tuple[object, ...]:
        assert frame.collect() == frame.collect()
        return frame.collect()[0][0], *project.row({}).values()

    if is_warm:
        draw()
    draws = [in_a_forked_child(draw), in_a_forked_child(draw), draw()]
    assert [len(set(values)) for values in zip(*draws, strict=True)] == [3, 3, 1]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_cannot_go_on_with_a_stream_and_does_not_hang(spark: SparkSession) -> None:
    spark.conf.set("selex.threads", 2)
    reader = pa.RecordBatchReader.from_stream(spark.range(10**12))
    reader.read_next_batch()

    def read_on() -> bool:
        with pytest.raises(pa.ArrowException, match="forked"):
            reader.read_all()
        reader.close()
        return True

    assert in_a_forked_child(read_on)


@pytest.mark.parametrize("ending", ["fails", "is closed", "is left at exit"])
def test_no_function_runs_after_its_query(ending: str) -> None:
    script = f"""
        import pyarrow as pa, sys, threading
        spark.conf.set("selex.threads", 4)
        def fail_early(x):
            if x == 50 and {ending == "fails"}:
                raise ValueError
        reader = pa.RecordBatchReader.from_stream(spark.range(10**12).select(F.udf(fail_early)("id")))
        try:
            # The first batch has the rows before the one that fails.
            reader.read_next_batch()
            reader.read_next_batch()
        except pa.ArrowException:
            pass
        if {ending == "is closed"}:
            reader.close()
        # A thread is listed here for as long as it is inside a batch of calls.
        print({ending == "is left at exit"} or list(sys._current_frames()) == [threading.get_ident()])
    """
    assert run(script) == "True\n"


class Model:
    kept: object

    def __init__(self) -> None:
        self.weights = list(range(200_000))
        self.lock = threading.Lock()

    def predict(self, x: int) -> int:
        return self.weights[x]


def registered(spark: SparkSession, udf: Any) -> Any:
    session = spark.newSession()
    session.udf.register("predict", udf)
    return session


KEEPERS: dict[str, Callable[[SparkSession, Any], Any]] = {
    "function": lambda spark, udf: [udf, udf("id")],
    "column": lambda spark, udf: F.when(F.lit(True), udf("id") + 1),
    "frame": lambda spark, udf: spark.range(1).union(spark.range(3).groupBy(udf("id")).count().drop("count")),
    "projection": lambda spark, udf: Projection("id INT", "f(id)", udfs={"f": udf}),
    "session": registered,
}


@pytest.mark.parametrize("keeper", KEEPERS)
def test_a_function_is_collected_with_its_owner(spark: SparkSession, keeper: str) -> None:
    model = Model()
    model.kept = KEEPERS[keeper](spark, F.udf(model.predict, "long"))
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("user", ["frame", "view", "stream", "registered"])
def test_a_function_outlives_its_owner_while_a_query_needs_it(spark: SparkSession, user: str) -> None:
    model = Model()
    udf = model.kept = F.udf(model.predict, "long")
    frame: Any = spark.range(2, 3).select(udf("id").alias("x"))
    if user == "view":
        frame.createTempView("predicted")
        frame = None
    elif user == "stream":
        frame = pa.RecordBatchReader.from_stream(frame)
    elif user == "registered":
        model.kept = registered(spark, udf)
        frame = model.kept.sql("SELECT predict(2) x")
    del model, udf
    gc.collect()
    assert pa.table(spark.table("predicted") if frame is None else frame)["x"].to_pylist() == [2]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_the_default_memory_limit_follows_the_limit_of_the_process() -> None:
    """The rows share one buffer of 8 MB, so they count for far more than they take."""
    script = """
        import resource, pyarrow as pa
        spark.conf.set("selex.threads", 1)
        batch = pa.record_batch({"a": pa.repeat(1, 1 << 20)})
        frame = spark.createDataFrame(pa.Table.from_batches([batch] * 2000))
        resource.setrlimit(resource.RLIMIT_AS, (2560 << 20, 2560 << 20))
        try:
            frame.toArrow()
        except Exception as error:
            print("1280 MB" in str(error))
    """
    assert run(script) == "True\n"


def test_a_memory_limit_can_have_a_fraction(spark: SparkSession) -> None:
    spark.conf.set("selex.memoryLimit", "0.0625g")
    with pytest.raises(PySparkException, match="64 MB"):
        spark.range(10**12).toArrow()


def test_a_stream_can_fail_and_be_freed_inside_another_call() -> None:
    """PyArrow releases the GIL around both, while the engine's caller still believes that it holds it."""
    script = """
        import gc, pyarrow as pa
        def stream():
            frame = SparkSession().range(9000).select(F.udf(lambda x: 1 / x)("id"))
            return pa.RecordBatchReader.from_stream(frame)
        def read(_):
            try:
                stream().read_all()
            except pa.ArrowException as error:
                return "ZeroDivisionError" in str(error)
        class Collecting:
            def __str__(self):
                cycle = [stream()]
                cycle.append(cycle)
                del cycle
                gc.collect()
                return "freed"
        print(spark.range(1).select(F.udf(read)("id")).first()[0])
        print(spark.createDataFrame([(Collecting(),)], "a string").first()[0])
    """
    assert run(script) == "true\nfreed\n"
