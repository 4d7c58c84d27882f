-- A VARIANT holds JSON of any shape, parsed once. Use it where the rows do not share a schema.
CREATE TEMPORARY VIEW events AS SELECT user, parse_json(payload) AS event FROM 'data/events.csv';

-- Each value knows its own type. `total` is a number in one row and a string in another.
SELECT schema_of_variant(event) AS shape FROM events;

-- `:` follows a path, and `::` casts what it finds. A missing key is NULL.
SELECT user, event:type::string AS type, event:total::decimal(6, 2) AS total, event:skus[0]::string AS sku FROM events;

-- try_variant_get gives NULL where the value does not cast.
SELECT try_variant_get(event, '$.page', 'int') AS page_number FROM events LIMIT 1;

-- List the keys that occur, and how often.
SELECT key, count(*) AS events FROM events, LATERAL variant_explode(event) GROUP BY key ORDER BY key;
