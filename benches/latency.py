"""How long the first result of a process takes, and one row of a projection. It needs a release build."""

import datetime
import statistics
import subprocess
import sys
import timeit
from decimal import Decimal

from selex import Projection

FIRST_RESULT = """
import time, pyarrow
start = time.perf_counter()
from selex.sql import SparkSession, functions as F
cars = SparkSession.builder.getOrCreate().createDataFrame([("2012", "Tesla")], ["year", "make"])
cars.select(cars.year.cast("int"), F.upper("make")).toArrow()
print(time.perf_counter() - start)
"""

SCHEMA = "year STRING, make STRING, price DECIMAL(9, 2), discount DECIMAL(3, 2), sold DATE"
EXPRS = [
    "cast(year as int)",
    "upper(make)",
    "case when price > 100 then 'high' else 'low' end",
    "price * (1 - discount)",
    "date_add(sold, 30)",
]
ROW = {
    "year": "2012",
    "make": "Tesla",
    "price": Decimal("129.99"),
    "discount": Decimal("0.15"),
    "sold": datetime.date(2024, 2, 29),
}


def main() -> None:
    starts = [float(subprocess.check_output([sys.executable, "-c", FIRST_RESULT])) for _ in range(11)]
    print(f"import, session and first result, beyond PyArrow: {statistics.median(starts) * 1e3:.1f} ms")
    project, calls = Projection(SCHEMA, EXPRS), 20_000
    seconds = statistics.median(timeit.repeat(lambda: project.row(ROW), number=calls, repeat=11))
    print(f"Projection.row: {seconds / calls * 1e6:.2f} microseconds")


if __name__ == "__main__":
    main()
