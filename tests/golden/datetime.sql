SET spark.sql.session.timeZone=America/Los_Angeles;

-- A skipped time moves on, and a repeated one is the earlier instant, even past the years of the zone database.
SELECT t, timestamp(t), date_format(t, 'z XXX') FROM VALUES ('2024-03-10 02:30'), ('2024-11-03 01:30'), ('12024-03-10 02:30'), ('1800-01-01') AS t(t);

-- Truncating and adding days keep a repeated hour on its own side of the change. Hours are elapsed time.
SELECT date_format(date_trunc('hour', t), 'HH:mm z'), timestampadd(DAY, -1, t), timestampadd(HOUR, -24, t) FROM VALUES (TIMESTAMP'2024-11-03 01:30:00-08:00') AS t(t);
SELECT timestampdiff(HOUR, TIMESTAMP'2024-03-09 12:00', TIMESTAMP'2024-03-10 12:00'), timestampdiff(MONTH, DATE'2024-01-31', DATE'2024-02-29');

-- Buckets of a day or more follow the wall clock.
SELECT time_bucket(INTERVAL 6 HOURS, t), time_bucket(INTERVAL 36 HOURS, t), time_bucket(INTERVAL 1 MONTH, t, TIMESTAMP'2024-01-31 02:30') FROM VALUES (TIMESTAMP'2024-03-30 12:30'), (TIMESTAMP'1969-07-01 12:00') AS t(t);

-- Samoa skipped a day, and Sao Paulo a midnight.
SET spark.sql.session.timeZone=Pacific/Apia;
SELECT timestamp(DATE'2011-12-30'), time_bucket(INTERVAL 1 DAY, TIMESTAMP'2012-01-01 00:15');
SET spark.sql.session.timeZone=America/Sao_Paulo;
SELECT date_trunc('day', TIMESTAMP'2018-11-04 12:00'), date_format(TIMESTAMP'2018-11-04 12:00', 'z, zzzz, vvvv, VV, O');
SET spark.sql.session.timeZone=UTC;

-- A year has a sign exactly when it has too many digits, and fixed fields after it keep their digits.
SELECT t, try_to_timestamp(t, p) FROM VALUES ('12345-01', 'yyyy-MM'), ('+12345-01', 'yyyy-MM'), ('+2020-01', 'yyyy-MM'), ('20200105', 'yMMdd'), ('202011', 'yMd'), ('20200105070509123', 'yyyyMMddHHmmssSSS') AS t(t, p);

-- Fields must agree with each other.
SELECT t, try_to_timestamp(t, p) FROM VALUES ('13 AM', 'H a'), ('13 pm', 'H a'), ('2020 060 02', 'yyyy DDD MM'), ('2021 060 02', 'yyyy DDD MM'), ('24:00', 'kk:mm'), ('44 BC', 'y G') AS t(t, p);

-- Zones in text: by name, by id and by offset.
SELECT t, try_to_timestamp(t, p) FROM VALUES ('2020-7 PST', 'y-M z'), ('2020-7 India Standard Time', 'y-M zzzz'), ('2020-7 europe/warsaw', 'y-M VV'), ('2020-7 GMT+1:30', 'y-M O'), ('2020-7', 'y-M[ X]') AS t(t, p);

-- A bad pattern or zone is an error even where bad data is NULL.
SELECT try_to_timestamp('2020', 'YYYY');
SELECT try_make_timestamp(2020, 1, 1, 0, 0, 0, 'Mars/Base');
SELECT to_date('2023-02-29', 'yyyy-MM-dd');
SELECT make_timestamp(2020, 1, 1, 0, 0, 60.5);
SELECT extract(YEAR FROM INTERVAL 14 MONTHS);
SELECT make_time(1, 2, 3);

-- The ends of the range.
SELECT year(d), dayofyear(d), weekofyear(d), dayname(d) FROM VALUES (DATE'-5877641-06-23'), (DATE'5881580-07-11') AS t(d);
SELECT add_months(DATE'5881580-07-11', 1);
SELECT timestampadd(YEAR, 300000, TIMESTAMP'2020-01-01');
