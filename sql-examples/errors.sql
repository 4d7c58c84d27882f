-- Mistakes and bad data raise Spark's own error conditions. `selex test sql-examples` runs on past each one.
CREATE TEMPORARY VIEW cars AS SELECT * FROM 'data/cars.csv';

-- A wrong name is found before any row is read.
SELECT upper(mkae) FROM cars;

-- A bad value stops the query.
SELECT cast(price AS double) FROM cars;

-- There are three ways to go on. A `try_` function gives NULL for it.
SELECT try_cast(price AS double) FROM cars;

-- A column of errors also says what was lost, and why.
FROM cars |> CALL cast_columns(map('price', 'double'), errors => '_errors') |> SELECT make, inline(_errors);

-- Outside ANSI mode every bad value is NULL, and an integer wraps around.
SET spark.sql.ansi.enabled = false;

SELECT cast(price AS double), 2147483647 + 1 FROM cars;
