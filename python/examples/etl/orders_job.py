"""A nightly job: clean the shop's raw orders, price them, and report by customer and by day.

It is a PySpark program, but for its imports.
"""

from selex.sql import Column, DataFrame, SparkSession, Window
from selex.sql import functions as F
from selex.sql import types as T

RAW_SCHEMA = "order_id STRING, email STRING, placed_at STRING, updated_at STRING, status STRING, items STRING"
ITEMS = T.ArrayType(
    T.StructType().add("sku", T.StringType()).add("quantity", T.IntegerType()).add("price", T.DecimalType(9, 2))
)


def read_orders(spark: SparkSession, path: str) -> DataFrame:
    return spark.read.option("escape", '"').csv(path, schema=RAW_SCHEMA, header=True)


def clean(raw: DataFrame) -> DataFrame:
    """Gives the columns their types. What does not convert becomes NULL, and is named in `problems`."""
    typed = raw.select(
        F.col("order_id").try_cast("bigint").alias("order_id"),
        F.lower(F.trim("email")).alias("email"),
        F.coalesce(
            *(F.try_to_timestamp("placed_at", F.lit(form)) for form in ["yyyy-MM-dd HH:mm", "dd/MM/yyyy HH:mm"])
        ).alias("placed_at"),
        F.to_timestamp("updated_at").alias("updated_at"),
        F.upper("status").alias("status"),
        F.from_json("items", ITEMS).alias("items"),
    ).fillna({"status": "NEW"})
    checks = {
        "order_id": F.col("order_id").isNotNull(),
        "email": F.col("email").rlike(r"^[^@\s]+@[^@\s]+\.\w+$"),
        "placed_at": F.col("placed_at").isNotNull(),
        "items": (F.size("items") > 0) & F.forall("items", lambda item: item.quantity > 0),
    }
    failed = [F.when(~F.coalesce(holds, F.lit(False)), name) for name, holds in checks.items()]
    return typed.withColumn("problems", F.array_compact(F.array(*failed)))


def latest_versions(orders: DataFrame) -> DataFrame:
    newest_first = Window.partitionBy("order_id").orderBy(F.col("updated_at").desc())
    return orders.withColumn("version", F.row_number().over(newest_first)).where("version = 1").drop("version")


def order_lines(orders: DataFrame, products: DataFrame) -> DataFrame:
    lines = orders.filter(~F.col("status").isin("CANCELLED", "TEST")).select(
        "order_id", "email", "placed_at", F.inline("items")
    )
    return (
        lines.join(F.broadcast(products), "sku", "left")
        .withColumn("category", F.coalesce("category", F.lit("unknown")))
        .withColumn("amount", F.round(F.col("price") * F.col("quantity") * (1 + F.nvl("tax", F.lit(0))), 2))
    )


@F.udf(returnType=T.StringType())
def masked(email: str) -> str:
    name, _, domain = email.partition("@")
    return f"{name[0]}***@{domain}"


def tier(spent: Column) -> Column:
    return F.when(spent >= 100, "gold").when(spent >= 20, "silver").otherwise("bronze")


def customer_report(lines: DataFrame) -> DataFrame:
    totals = lines.groupBy("email").agg(
        F.countDistinct("order_id").alias("orders"),
        F.sum("amount").alias("spent"),
        F.sort_array(F.collect_set("category")).alias("categories"),
        F.max(F.to_date("placed_at")).alias("last_order"),
    )
    return totals.withColumns({"email": masked("email"), "tier": tier(totals.spent)})


def daily_report(lines: DataFrame) -> DataFrame:
    """The revenue of each category by day, and of all days so far."""
    days = (
        lines.groupBy(F.to_date("placed_at").alias("day"))
        .pivot("category", ["books", "games"])
        .sum("amount")
        .na.fill(0)
    )
    so_far = Window.orderBy("day").rowsBetween(Window.unboundedPreceding, Window.currentRow)
    return days.withColumn("so_far", F.sum(days.books + days.games).over(so_far)).orderBy("day")


def run(spark: SparkSession, source: str, products: DataFrame, target: str) -> None:
    orders = clean(read_orders(spark, source)).cache()
    orders.where(F.size("problems") > 0).write.mode("overwrite").json(f"{target}/rejected")
    lines = order_lines(latest_versions(orders.where(F.size("problems") == 0)), products)
    lines.write.partitionBy("category").parquet(f"{target}/lines", mode="overwrite")
    customer_report(lines).repartition(1).write.mode("overwrite").parquet(f"{target}/customers")
