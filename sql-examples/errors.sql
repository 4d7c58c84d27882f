-- Mistakes and bad data raise Spark's own error conditions. `selex test sql-examples` runs on past each one.
CREATE TEMPORARY VIEW cars AS VALUES ('2012', 'tesla'), ('unknown', 'ford') AS cars(year, make);

SELECT upper(mkae) FROM cars;

SELECT cast(year AS int) FROM cars;

SELECT try_cast(year AS int) FROM cars;

-- Outside ANSI mode a bad value is NULL, and an integer wraps around.
SET spark.sql.ansi.enabled = false;

SELECT cast(year AS int), 2147483647 + 1 FROM cars;
