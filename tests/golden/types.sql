-- Text to numbers follows Java's grammars.
SELECT double('0x1.8p1'), double('0x1p-1074'), double('0x1.fffffffffffff8p0'), float('1.5f'), try_cast('+nan' AS DOUBLE);
SELECT decimal('１２.５e１'), decimal('0e50'), CAST('0.999999999999999999999999999999999999995' AS DECIMAL(38,37));
SELECT decimal('1e38');

-- Java prints two digits of even the smallest numbers.
SELECT double('5e-324'), double('1e-323'), float('1e-44'), 1e7, 9999999D, 1e-3, 1e-4, 2e23;

-- A double becomes a decimal by its printed digits, and a float by those of its double.
SELECT CAST(1.005D AS DECIMAL(10,2)), CAST(1.005F AS DECIMAL(20,10)), decimal(double('nan'));

-- Decimals give up their fraction past 38 digits, and a literal counts only the digits that it has.
SELECT a * 2, a * (1 + 1), a / 3, a + a, a % 7, a div 7, -a FROM VALUES (1234567890123456789.1234567890123456789BD) AS t(a);

-- Intervals count in their last field.
SELECT int(INTERVAL '1 02:03' DAY TO MINUTE), CAST(1.5 AS INTERVAL YEAR TO MONTH), CAST(INTERVAL '-1-11' YEAR TO MONTH AS INTERVAL YEAR);
SELECT INTERVAL 1 MONTH / 2, INTERVAL 1 SECOND / 3.0, make_interval(0, 1, 0, 1, 1) * 1.5, INTERVAL 1 DAY div INTERVAL 5 HOURS;

-- Each part of a nested value is cast on its own, and fields pair up by position.
SELECT try_cast(array(1000, 1) AS ARRAY<TINYINT>), CAST(named_struct('b', '1', 'a', 2) AS STRUCT<a: INT, b: STRING>), CAST(map(1, array('2')) AS MAP<STRING, ARRAY<INT>>);
SELECT CAST(a AS ARRAY<STRING>), transform(a, x -> transform(a, y -> x + y)), count(*) FROM VALUES (array(1, 2)), (array(1, 2)) AS t(a) GROUP BY CAST(a AS ARRAY<STRING>), transform(a, p -> transform(a, q -> p + q));

-- A division looks at its divisor first, and IN and BETWEEN stop once they know.
SELECT int(a) / b, 1 IN (1, int(a)), 1 BETWEEN 5 AND int(a) FROM VALUES ('x', int(NULL)) AS t(a, b);

SELECT a > 1.5, 1.5 >= a, a < 1e30BD, a NOT IN (2, NULL) FROM VALUES (1), (2) AS t(a);
SELECT a = b, a < b, a <=> b, greatest(a, b) FROM VALUES (double('nan'), double('nan')), (-0D, 0D), (1D, double('nan')), (NULL, 1D) AS t(a, b);

-- Days go by the wall clock, and what is less than a day by the time that passes.
SET spark.sql.session.timeZone=Europe/Warsaw;
SELECT ts + INTERVAL 23 HOURS, ts + INTERVAL 24 HOURS, TIMESTAMP'2024-03-31 12:00:00' - ts FROM VALUES (TIMESTAMP'2024-03-30 12:00:00') AS t(ts);

SET spark.sql.ansi.enabled=false;
SELECT int('1.9'), int('.'), int('x'), tinyint(1e30), 127Y + 1Y, 1 / 0, string(0.00000001), binary(258S), true = 1;
SELECT CAST('x' AS INTERVAL DAY);
