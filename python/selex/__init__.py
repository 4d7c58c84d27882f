"""Apache Spark's SQL expressions on Arrow, with no JVM.

`selex.sql` is PySpark's DataFrame API. `Projection` and `Predicate` are compiled once, and need no session.
"""

from selex import _native, spark
from selex._cluster import SparkConf
from selex._projection import Predicate, Projection
from selex.sql import Row
from selex.storagelevel import StorageLevel

__all__ = ["Predicate", "Projection", "Row", "SparkConf", "StorageLevel", "spark"]
__version__ = _native.VERSION
