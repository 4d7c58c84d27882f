-- The last row of `t` fails in a cast or a division. Spark answers each query, because it never computes that cell.
CREATE TEMPORARY VIEW t AS SELECT id, if(id < 2, 'n', 't') kind, if(id < 2, string(id + 6), 'abc') s, if(id < 2, 5, 0) d, if(id < 2, id, NULL) n FROM range(3);
CREATE TEMPORARY VIEW u AS SELECT id, if(id < 5, 'n', 'z') kind, int(id + 6) x FROM range(2);
CREATE TEMPORARY VIEW w AS SELECT id, if(id < 2, 'n', 't') kind FROM range(3);
CREATE TEMPORARY VIEW c AS SELECT id, kind, n, cast(s as int) v FROM t;

-- A predicate is tested first.
SELECT * FROM (SELECT DISTINCT * FROM c) q WHERE kind LIKE 'n%';
SELECT * FROM (SELECT kind, id, max(v) v FROM c GROUP BY kind, id) q WHERE id + 1 < 3;
SELECT * FROM (SELECT *, sum(v) OVER (PARTITION BY kind, id) z FROM c) q WHERE upper(kind) = 'N';
SELECT * FROM (SELECT kind, id, v FROM c EXCEPT ALL SELECT kind, id, x + 9 FROM u) q WHERE kind = 'n';
SELECT * FROM (SELECT c.* FROM w FULL JOIN c ON c.id = w.id) q WHERE kind = 'n';
SELECT * FROM (SELECT kind, id, stack(2, v, 1) FROM c) q WHERE kind = 'n';
SELECT * FROM (SELECT * FROM c) q WHERE kind IN (SELECT kind FROM u);
SELECT * FROM (SELECT * FROM c) q WHERE EXISTS (SELECT 1 FROM u WHERE u.id = q.id);
SELECT * FROM (SELECT upper(kind) kind0, lower(kind) kind, id + 0 id, v, v * 2 v2 FROM c) q WHERE kind = 'n';
SELECT * FROM (SELECT DISTINCT double(id) k, 100 / d FROM t) WHERE k < 2;
SELECT * FROM (SELECT k, sum(100 / d) FROM (SELECT kind COLLATE utf8_lcase k, d FROM t) GROUP BY k) WHERE k = 'N';
WITH a AS (SELECT kind, sum(100 / d) y FROM t GROUP BY kind) SELECT * FROM a x JOIN a z ON x.y = z.y WHERE x.kind = 'n' AND z.kind = 'n';

-- So is one that is inferred.
SELECT * FROM (SELECT w.kind, w.id, v FROM w LEFT JOIN c ON c.kind = w.kind AND c.id = w.id) q WHERE id + 1 < 3;
SELECT t.id FROM t JOIN (SELECT 'n' kind, x FROM u) u ON t.kind = u.kind AND CAST(t.s AS int) = u.x;
SELECT t.id FROM t, u WHERE CAST(t.s AS int) = u.x AND ((t.kind LIKE 'n%' AND u.id = 0) OR (t.id + 1 = 2 AND u.id = 1));

-- A row with a NULL that will be rejected goes early.
SELECT * FROM t WHERE n >= 0 AND 1 / d > 0;
SELECT v FROM c JOIN u ON c.n = u.id;
SELECT * FROM c WHERE n + v > 0;
SELECT t.id FROM t JOIN u ON t.n = u.id AND CAST(t.s AS int) = u.x;
SELECT * FROM (SELECT n, sum(100 / d) y FROM t GROUP BY n) WHERE n + y > 0;
WITH a AS (SELECT n, sum(100 / d) y FROM t GROUP BY n) SELECT * FROM a x JOIN a z ON x.n = z.n;

-- A condition that can fail stays with its join.
SELECT t.id FROM t JOIN u ON t.id = u.id JOIN w ON CAST(t.s AS int) - 6 = w.id;
SELECT t.id FROM w JOIN (t JOIN u ON t.id = u.id) ON CAST(t.s AS int) - 6 = w.id;
SELECT t.id FROM u LEFT JOIN t ON t.id = u.id WHERE 100 / t.d > 0 OR t.id IS NULL;

-- What makes no difference is not computed.
SELECT * FROM t WHERE 1 / d > 0 AND NULL;
SELECT 1 / d + NULL FROM t;
SELECT if(1 / d > 0, 1, 1) FROM t;
SELECT id FROM w WHERE TRUE OR id IN (SELECT v FROM c);
SELECT id FROM (SELECT id, (SELECT id FROM u) y FROM w);
SELECT id FROM (SELECT id, sum(v) OVER () y FROM c);
SELECT sum(id), min(id), avg(id) FROM (SELECT * FROM c ORDER BY v);
SELECT a.id FROM (SELECT * FROM c ORDER BY v) a JOIN w ON a.id = w.id;
SELECT w.id FROM w LEFT JOIN (SELECT id, max(v) m FROM c GROUP BY id) a ON w.id = a.id AND m > 0;
SELECT z.p FROM (SELECT named_struct('p', id, 'q', v) z FROM c UNION ALL SELECT named_struct('p', id, 'q', x) FROM u);
SELECT * FROM (SELECT v FROM c UNION ALL SELECT x FROM u) LIMIT 2;
