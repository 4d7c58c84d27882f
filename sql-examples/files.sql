-- Reading and writing files. This script writes into the folder `out`.

-- A path in quotes is a table, and its extension gives the format.
SELECT * FROM 'data/cars.csv';

-- To give options, name the format. A glob reads many files, and `_metadata` says which one a row is from.
SELECT *, _metadata.file_name FROM csv.`data/sales/*.csv` WITH (sep = ';') ORDER BY day, shop;

CREATE TEMPORARY VIEW events AS FROM 'data/events.csv' |> CALL expand_json('payload') |> SET at = cast(at AS timestamp);

-- COPY writes one file. Without OVERWRITE, it refuses to replace one that is there.
COPY (SELECT * FROM events) TO 'out/events.parquet' OVERWRITE;

-- Parquet keeps the types.
SELECT * FROM 'out/events.parquet';

-- Spark's own statement writes a folder.
INSERT OVERWRITE DIRECTORY 'out/events' USING parquet SELECT * FROM events;

SELECT count(*) AS events FROM parquet.`out/events`;
