CREATE TEMPORARY VIEW t AS VALUES (array(4, 0, 2), 1), (array(NULL, 0), 2), (array(), 3), (NULL, 4) AS t(a, n);

-- Spark stops at the element that decides, and at a NULL total.
SELECT exists(a, x -> 8 div x = 2) FROM t WHERE n <> 2;
SELECT exists(a, x -> 8 div x = 4) FROM t;
SELECT aggregate(a, 0L, (total, x) -> total + 8 div x) FROM t WHERE n > 1;
SELECT aggregate(a, 2147483644, (total, x) -> total + x + int(8 div x)) FROM t;

-- Sets and keys treat -0.0 as 0.0. A sort keeps equal elements in their order.
SELECT array_distinct(z), sort_array(z), map(z[1], 1), array_union(array(z), array(reverse(z)))
FROM VALUES (array(0.0D, -0.0D)) AS t(z);

-- Elements widen by the legacy rules, in ANSI mode too.
SELECT array_union(array(1.5F), array(2L)), array_append(array(1Y), 2L), array_contains(array(1), 1.0);
SELECT array_position(array(1), 1.0);

SELECT array_insert(a, -5, n), array_insert(a, 4, n), slice(a, -2, 5), arrays_zip(a, array(n)) FROM t;

-- Each value of a sequence is counted from its start.
SELECT sequence(DATE'2020-01-31', DATE'2020-04-01', INTERVAL 1 MONTH), sequence(-9223372036854775808L, 9223372036854775807L, 9223372036854775807L);

SELECT n, posexplode_outer(a) FROM t;
SELECT stack(2, n, 'first', NULL) FROM t WHERE n = 1;

SELECT map(1, 'a', n, 'b', 1, 'c') FROM t;
SET spark.sql.mapKeyDedupPolicy=LAST_WIN;
SELECT map(1, 'a', n, 'b', 1, 'c'), transform_keys(map(1, 'a', 2, 'b', 3, 'c'), (k, v) -> k % n) FROM t;

SET spark.sql.session.timeZone=America/Los_Angeles;
SELECT sequence(TIMESTAMP'2024-03-09 12:00:00', TIMESTAMP'2024-03-11 12:00:00', INTERVAL 18 HOUR);
