-- Groups, windows, joins, pivots and pipes.
CREATE TEMPORARY VIEW sales AS
SELECT * REPLACE (date(day) AS day, int(units) AS units) FROM csv.`data/sales` WITH (sep = ';');

-- ROLLUP adds a row for the total.
SELECT shop, sum(units) AS units FROM sales GROUP BY ROLLUP (shop) ORDER BY shop NULLS LAST;

-- QUALIFY filters on a window: the best day of each shop.
SELECT * FROM sales QUALIFY rank() OVER (PARTITION BY shop ORDER BY units DESC) = 1 ORDER BY shop;

-- A left join keeps the shop that has sold nothing.
WITH targets(shop, target) AS (VALUES ('Bergen', 40), ('Oslo', 50), ('Tromsø', 10))
SELECT shop, target, sum(units) AS sold FROM targets LEFT JOIN sales USING (shop) GROUP BY ALL ORDER BY shop;

-- A column for each month.
SELECT * FROM (SELECT shop, month(day) AS month, units FROM sales)
PIVOT (sum(units) FOR month IN (1 AS january, 2 AS february))
ORDER BY shop;

-- A pipe lists the steps in the order in which they run.
FROM sales
|> WHERE units >= 10
|> EXTEND date_format(day, 'yyyy-MM') AS month
|> AGGREGATE count(*) AS days, sum(units) AS units GROUP BY month
|> ORDER BY month;
