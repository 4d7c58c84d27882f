-- No error comes from a row that Spark would not evaluate.
CREATE TEMPORARY VIEW t AS VALUES (1, '10', 2), (2, 'oops', 0), (3, NULL, NULL) AS t(id, text, n);

SELECT CASE WHEN n > 0 THEN int(text) WHEN n = 0 THEN -1 END FROM t;
SELECT n = 0 OR int(text) > 5, n <> 0 AND 10 div n > 1, coalesce(id, int(text)) FROM t;
SELECT nullif(n, 0) + int(text) FROM t;
SELECT if(id > 9, 1 div 0, id) FROM t;
SELECT number FROM (SELECT id, int(text) AS number FROM t) WHERE id <> 2;
SELECT id FROM (SELECT id, int(text) AS unused FROM t);
SELECT int(text) FROM t LIMIT 1;
SELECT transform(array(n, 5), x -> if(x = 0, NULL, 10 div x)) FROM t;

-- A shared result that was computed for some rows is not taken for others.
SELECT if(id = 1, id * 10, 0), id * 10 FROM t;

-- A try_ function covers its own step, and not its arguments.
SELECT try_add(int(text), 1) FROM t;

-- The lowest row fails first, whichever column it is in.
SELECT 1 div (id - 3), int(text) FROM t;
