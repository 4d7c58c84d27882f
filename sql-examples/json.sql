-- From a column of JSON text to flat, typed columns.
CREATE TEMPORARY VIEW events AS SELECT * FROM 'data/events.csv';

-- Ask what the JSON holds. The answer covers all rows.
SELECT schema_of_json_agg(payload) FROM events;

-- Put the fields in the place of the text. A row that lacks a key gets NULL.
FROM events |> CALL expand_json('payload');

-- With a schema of your own, only those fields are read. This is plain Spark SQL.
SELECT user, from_json(payload, 'type STRING, skus ARRAY<STRING>') AS event FROM events;

-- The whole way: expand, cast, flatten. One price is 'free', which `_errors` reports.
FROM 'data/export.csv'
|> CALL expand_json('payload', prefix => false)
|> CALL cast_columns(map('year', 'int', 'items.price', 'decimal(8,2)'), errors => '_errors')
|> CALL flatten_structs(explode => array('items'), separator => '_');
