-- Giving text its types. The columns of a CSV file are text until you cast them.
CREATE TEMPORARY VIEW cars AS SELECT * FROM 'data/cars.csv';

-- Change one column, and keep the rest in place.
SELECT * REPLACE (cast(year AS int) AS year) FROM cars;

-- The new value can be any expression. These dates need a pattern, and 'n/a' stands for no price.
SELECT * REPLACE (
  to_date(registered, 'dd.MM.yyyy') AS registered,
  cast(nullif(price, 'n/a') AS decimal(8, 2)) AS price
) FROM cars;

-- If you do not know what is wrong with the data, ask for a column of errors. A cell that fails is NULL, and its row stays.
FROM cars
|> CALL cast_columns(map('year', 'int', 'price', 'decimal(8,2)'), errors => '_errors')
|> SELECT make, year, price, _errors.column, _errors.value;

-- A path reaches through structs and arrays. One bad element does not cost the good ones beside it.
FROM 'data/orders.json'
|> CALL cast_columns(map('items.qty', 'int'), errors => '_errors')
|> SELECT id, items, _errors.value;
