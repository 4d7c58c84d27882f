-- Each result is a checksum of many rows, from kernels that have vector code.
CREATE TEMPORARY VIEW t AS SELECT
    id, hash(id) % 1000 AS i, nullif(hash(id, 1) % 50, 0) AS j, xxhash64(id) >> (id % 60) AS k,
    hash(id) / 7 * pow(10, id % 30 - 15) AS x, float(hash(id, 2) / 1000) AS f, (hash(id) / 100)::DECIMAL(12,2) AS d,
    elt(int(id % 4) + 1, 'NaN', '-0.0', 'Infinity', '0.5')::DOUBLE AS odd,
    date_add(DATE'1970-01-01', hash(id) % 100000) AS day, timestamp_micros(xxhash64(id) >> 12) AS at,
    substr(repeat(if(id % 9 = 0, ' é Жß ', ' ab ') || md5(string(id)), 3), int(id % 7), int(id % 90)) AS s
FROM range(5003);

SELECT bit_xor(xxhash64(id, i + j, i * j - 3, i % j, i div j, try_add(k, k), try_multiply(k, k), abs(k), -i)) AS integers,
    bit_xor(xxhash64(id, k & i, k ^ j, bit_count(k), shiftleft(k, j), pmod(k, 7), greatest(i, j))) AS bits,
    bit_xor(xxhash64(id, x * x + f, (x - i) / 3, sqrt(x), f * f, x % 7, round(x, 2), floor(f), rint(x), ln(x), exp(j))) AS doubles,
    bit_xor(xxhash64(id, d * d, d + i, d / j, round(d, 1), double(d), try_cast(x AS DECIMAL(20,4)))) AS decimals,
    bit_xor(xxhash64(id, i < j, x >= f, odd = odd, odd < x, odd > 0, j IN (1, 2, 3), least(odd, x))) AS comparisons,
    bit_xor(xxhash64(id, if(i > 0, x, f), CASE WHEN i < 0 THEN 'low' WHEN j > 9 THEN s END, coalesce(j, i))) AS conditions
FROM t;

SELECT bit_xor(xxhash64(id, string(i), string(k), string(x), string(f), string(d), try_cast(x AS INT), double(k))) AS printed,
    bit_xor(xxhash64(id, bigint(string(k)), double(string(d)), double(string(x)), try_cast(s AS INT))) AS parsed,
    bit_xor(xxhash64(id, year(day), dayofweek(day), last_day(day), hour(at), date_trunc('month', at), date(string(day)))) AS dates,
    bit_xor(xxhash64(id, upper(s), length(s), trim(s), s || '-' || s, replace(s, 'a', 'xy'), lpad(s, 20), split(s, ' '))) AS strings,
    bit_xor(xxhash64(id, s LIKE '%ab%1%', instr(s, 'c'), regexp_extract(s, '([0-9]+)a'), substr(s, 3, 9))) AS searches,
    bit_xor(xxhash64(id, from_json(to_json(struct(k, x, s)), 'k LONG, x DOUBLE, s STRING'), to_csv(struct(d, s)))) AS documents,
    bit_xor(xxhash64(id, transform(array(i, j, k), n -> n % 9), array_contains(array(i, j), 7), array_max(array(x, odd)))) AS arrays
FROM t;

SELECT j % 3 AS g, count(*), sum(i), sum(x), sum(d), min(odd), max(f), bit_xor(xxhash64(id, i, k, x, f, d, s)) AS filtered
FROM t WHERE i > 100 OR j IS NULL GROUP BY 1 ORDER BY 1;
