-- Dates and times: patterns, arithmetic and time zones.
SET spark.sql.session.timeZone = UTC;

-- Text in the ISO form needs only a cast. Any other needs a pattern.
SELECT make, to_date(registered, 'dd.MM.yyyy') AS day, date_format(day, 'EEE, d MMM yyyy') AS spelled FROM 'data/cars.csv';

-- If the spellings are mixed, try each.
SELECT text, coalesce(try_cast(text AS date), try_to_date(text, 'dd.MM.yyyy'), try_to_date(text, 'MMM d, yyyy')) AS day
FROM VALUES ('2025-03-30'), ('30.03.2025'), ('Mar 30, 2025'), ('soon') AS t(text);

-- Adding a month stops at the end of a shorter one.
SELECT DATE '2024-01-31' + INTERVAL 1 MONTH AS next_month, datediff(DATE '2024-03-01', DATE '2024-02-01') AS days;

CREATE TEMPORARY VIEW events AS SELECT user, cast(at AS timestamp) AS at FROM 'data/events.csv';

-- Oslo's clocks went forward between the second event and the third.
SELECT at, from_utc_timestamp(at, 'Europe/Oslo') AS in_oslo FROM events;

-- The time since each user's previous event.
SELECT user, at, at - lag(at) OVER (PARTITION BY user ORDER BY at) AS pause FROM events ORDER BY at;
