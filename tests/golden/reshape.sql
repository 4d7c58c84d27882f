-- What selex adds to SQL for nested data: REPLACE, `**` and the table functions. Spark refuses each of these forms.
CREATE TEMPORARY VIEW people AS VALUES
  ('1', 'ada', named_struct('current', named_struct('city', 'oslo', 'zip', '0150'), 'since', '2019'),
    array(named_struct('qty', '2'), named_struct('qty', 'two'))),
  ('2', 'bo', NULL, NULL)
  AS people(id, replace, address, items);

-- REPLACE keeps the order and the names of the columns. Each new value sees the old columns.
SELECT * REPLACE (int(id) + 1 AS ID, id || replace replace) FROM people;
SELECT p.* EXCEPT (items, address.current) REPLACE (int(address.since) AS address.since, upper(replace) AS p.replace) FROM people p;
SELECT * EXCEPT (address) REPLACE (try_cast(items.qty AS int) AS items.qty) FROM people;
SELECT address.current.* REPLACE (initcap(city) || zip AS city) FROM people;
SELECT to_json(struct(* EXCEPT (address, items) REPLACE (int(id) AS id))) AS doc FROM people;
SELECT * REPLACE (sum(n) AS n) FROM VALUES ('a', 1), ('a', 2) t(k, n) GROUP BY k;
SELECT * REPLACE (-row_number() OVER (ORDER BY n) AS n) FROM VALUES (5), (7) t(n) ORDER BY n;
SELECT b.* REPLACE (a.n + b.n AS n) FROM VALUES (1) a(n), VALUES (2) b(n);
SELECT count(* REPLACE (NULL AS n)) AS counted FROM VALUES (1) t(n);
SELECT transform(array(1), x -> struct(* REPLACE (x + n AS n))) AS sums FROM VALUES (1) t(n);
SELECT * REPLACE (1 AS di) FROM people;
SELECT * REPLACE (1 AS address.snice) FROM people;
SELECT * REPLACE (1 AS id, 2 AS id) FROM people;
SELECT * EXCEPT (address) REPLACE (1 AS address.since) FROM people;
SELECT * REPLACE (id) FROM people;
SELECT * REPLACE (1 AS n) FROM VALUES (1) a(n), VALUES (2) b(n);

-- Several fields of one column change at once, so each sees the others as they were.
SELECT * REPLACE (y AS s.x, x AS s.y) FROM VALUES (named_struct('x', 1, 'y', 2)) t(s);
SELECT * REPLACE (a.y AS a.x, a.x AS a.y) FROM VALUES (array(named_struct('x', 1, 'y', 2))) t(a);
SELECT * REPLACE (s.a.x + x AS s.a.x, size(s.a.x) + x AS s.x)
FROM VALUES (named_struct('a', array(named_struct('x', 1)), 'x', 10)) t(s);

-- An aggregate or a window has no one element at hand.
SELECT * REPLACE (sum(a.x) OVER () AS a.x) FROM VALUES (array(named_struct('x', 1))) t(a);
SELECT transform(array(1), x -> sum(1) OVER (PARTITION BY x));
SELECT transform(array(1), x -> sum(1) FILTER (WHERE x > 0));

-- These keep the meaning that they have in Spark.
SELECT 2 * replace('1', '1', '3') AS product, id * replace AS other FROM VALUES (2, 4) t(id, replace);
SELECT * replace FROM people;
SELECT 2 ** 3;

-- `**` goes on to the leaves. A leaf has the path from its column, without the table.
SELECT ** FROM people;
SELECT id, address.** FROM people;
SELECT p.address.current.** FROM people p;
SELECT p.** EXCEPT (items, address.current.zip) REPLACE (int(address.since) AS address.since) FROM people p;
SELECT c FROM (SELECT ** FROM VALUES (named_struct('b', 1), 2, 3) t(a, a_b, c));
SELECT items.** FROM people;

-- A table function takes a name, a query or the input of a pipe.
SELECT * FROM flatten_structs(TABLE(people), '.', 1);
SELECT f.id, f.items_pos FROM FLATTEN_STRUCTS(TABLE people, explode => 'items', position => true) AS f;
WITH flat AS (SELECT ** EXCEPT (items) FROM people) SELECT * FROM nest_columns(TABLE(flat), 'address', 'address_current');
SELECT * FROM nest_columns(TABLE(SELECT 1 AS a__b, 2 AS c_d), separator => '__');
SELECT 1 AS a_b, 2 AS c_d |> CALL nest_columns(prefixes => array('c')) AS n |> SELECT n.c.d;
FROM people |> CALL cast_columns(map('id', 'int', 'items.qty', 'int'), errors => 'bad') |> DROP address;
SELECT '{"a": "1"}' AS j, '{oops' AS k
|> CALL expand_json('j', 'k', prefix => true, errors => 'bad', schemas => map('k', 'b INT'))
|> CALL cast_columns(map('j_a', 'date'), errors => 'bad')
|> SELECT j_a, k_b, bad.column, bad.value;

FROM people |> CALL cast_columns(map('items.qty', 'int'));
FROM people |> CALL cast_columns();
FROM people |> CALL cast_columns('id');
FROM people |> CALL flatten_structs(depth => -1);
FROM people |> CALL flatten_structs(seperator => '.');
FROM people |> CALL nest_columns(1);
FROM people |> CALL flatten();
SELECT * FROM flatten_structs(people);
SELECT id FROM flatten_structs(TABLE(people)) WHERE address IS NULL;
SELECT '{"id": 1, "ID": 2}' AS j |> CALL expand_json('j') |> SELECT id;

-- The whole name of a column needs no backticks. Casts that overlap are made in their order.
SELECT '1' AS `a.b`, array(2) AS `c``d` |> CALL cast_columns(map('a.b', 'int')) |> CALL flatten_structs(explode => 'c`d');
SELECT named_struct('a', '1.5') AS s |> CALL cast_columns(map('s.a', 'double', 's', 'struct<b: int>', 's.b', 'string'));

-- A table function may read the outer row, unless it needs the rows to infer a schema.
SELECT v, n, bad.value FROM VALUES ('1'), ('x') t(v),
  LATERAL (SELECT v AS n |> CALL cast_columns(map('n', 'int'), errors => 'bad'));
SELECT k, (FROM VALUES (1, '1'), (2, 'x') u(j, n) |> WHERE j = k |> CALL cast_columns(map('n', 'int'), 'bad') |> SELECT size(bad)) AS bad
FROM VALUES (1), (2) t(k) ORDER BY k;
SELECT * FROM VALUES ('{"a": 1}') t(j), LATERAL (SELECT j |> CALL expand_json('j', schemas => map('j', 'a INT')));
SELECT * FROM VALUES ('{"a": 1}') t(j), LATERAL (SELECT j |> CALL expand_json('j'));
CREATE TEMPORARY FUNCTION fields(j STRING) RETURNS TABLE RETURN SELECT j |> CALL expand_json('j');
WITH RECURSIVE r(j) AS (SELECT '{"a": 1}' UNION ALL (FROM r |> CALL expand_json('j') |> SELECT string(a))) FROM r;

-- The names are not reserved.
CREATE TEMPORARY FUNCTION nest_columns(x INT) RETURNS INT RETURN x + 1;
SELECT nest_columns(1) AS two;

-- A schema finds its path however either is quoted.
SELECT '{"a": 1}' AS j |> CALL expand_json('j', schemas => map('`J`', 'a TINYINT'));
