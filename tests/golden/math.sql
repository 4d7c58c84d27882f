-- The last digit is that of Java's StrictMath.
SELECT exp(1), exp(-745D), exp(709.7D), exp(710), ln(4.9E-324D), ln(1.0000001D), ln(1.4D), log10(1E-5D), log2(10), pow(1.1D, 7);

-- A double is rounded by the digits that it prints, however large it is.
SELECT round(x, 2), bround(x, 2), round(x, -1), round(x, 25) FROM VALUES (2.675D), (2.665D), (-0.004D), (1234567890123.455D), (1E300D) AS t(x);

-- Rounding may need one more digit.
SELECT round(9.95, 1), ceil(-0.5), floor(99.9, -2), ceil(1.5, -20);
SELECT round(127Y, -1);
SELECT floor(9.3E18D);

SELECT conv('-0', 10, -10), conv('-ffffffffffffffff', 16, 10), conv('1z', 10, 2), conv(' ', 10, 2), conv('1', 1, 2);
SELECT conv('18446744073709551616', 10, 16);
SELECT width_bucket(x, 10, 0, 5) FROM VALUES (11), (10), (2), (0) AS t(x);

-- Bits.
SELECT 1Y & 3L, '5' | 2, ~0S, 1 << 33, -1Y >>> 28, bit_count(-1Y), bit_get(5Y, 2);
SELECT bit_get(1Y, 8);

-- A seed gives Spark's sequence. Rows that skip the call draw nothing.
SELECT if(id = 1, NULL, rand(42)), randn(42), uniform(1.5, 9.25, 42), randstr(3, 42), shuffle(array(1, 2, 3), 42) FROM range(0, 3, 1, 1);

SET spark.sql.ansi.enabled = false;
SELECT round(127Y, -1), floor(9.3E18D), conv('18446744073709551616', 10, 16);

-- To the last bit, as Java gives them.
SELECT bit_xor(xxhash64(exp(x), expm1(x), log1p(abs(x)), ln(abs(x)), log10(abs(x)), cbrt(x), hypot(x, y), atan2(x, y), pow(abs(y), x), pow(x, int(y)), pow(x, y))) AS powers,
  bit_xor(xxhash64(sinh(x), cosh(x), tanh(x), asinh(x), acosh(x), atanh(x))) AS hyperbolic
FROM (
  SELECT hash(id) / 2147483648D * array(1e-310, 1e-17, 1e-8, 1e-4, 0.4D, 1D, 3D, 30D, 720D, 1e9, 1e300)[id % 11] AS x, hash(id, 1) / 1e8 AS y
  FROM range(5000)
);
