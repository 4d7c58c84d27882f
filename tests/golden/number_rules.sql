-- An average or a sum of timestamps is one of their seconds.
SELECT avg(x), sum(x), try_avg(x), try_sum(x), avg(DISTINCT x)
FROM VALUES (TIMESTAMP'2024-03-01 09:01:00.5Z'), (TIMESTAMP'2024-03-01 09:01:02Z'), (NULL) AS t(x);
SELECT avg(x) FROM VALUES (TIMESTAMP_NTZ'2024-03-01 09:01:00') AS t(x);
SELECT sum(x) FROM VALUES (DATE'2024-03-01') AS t(x);

-- A correlation is NULL where either number does not vary.
SELECT corr(x, y), corr(y, x), corr(x, x), covar_samp(x, y), regr_r2(y, x) FROM VALUES (double('NaN'), 1D) AS t(x, y);
SELECT corr(x, y), corr(x, z) FROM VALUES (double('NaN'), 1D, 1D), (1D, 1D, 2D) AS t(x, y, z);

SELECT mode(DISTINCT n) FROM VALUES (1), (2), (2) AS t(n);

-- Only an ascending `sort_array` of elements that cannot be NULL puts -0.0 before 0.0.
SELECT sort_array(collect_list(x)), sort_array(collect_list(x), false), array_sort(collect_list(x))
FROM VALUES (0F), (float('-0.0')), (float('NaN')), (-1F) AS t(x);
SELECT sort_array(array(id * 1D, id * -1D)), sort_array(array(id * 1D, id * -1D, NULL)) FROM range(1);

-- Outside ANSI mode, a string is cast to a decimal that has no fraction. Beside one that has, both become doubles.
SET spark.sql.ansi.enabled = false;
SELECT id FROM VALUES (1234567890123456789BD), (1234567890123456788BD) AS t(id) WHERE id = '1234567890123456789';
SELECT m = s, s <=> m, m < s, m BETWEEN s AND s, nullif(m, s), CASE m WHEN s THEN 1 ELSE 0 END AS c, m IN (s)
FROM VALUES (2::DECIMAL(5,0), '1.5'), (2::DECIMAL(5,0), '1e10'), (2::DECIMAL(5,0), '2d') AS t(m, s);
SELECT m = s, m < s FROM VALUES (1.5::DECIMAL(5,1), '1.54') AS t(m, s);
SELECT count(*) FROM VALUES (2::DECIMAL(5,0)) AS a(m) JOIN VALUES ('1.5') AS b(s) ON m = s;
