-- Arrays, maps and lambdas work on the nested values where they are, with no explode and no GROUP BY.
CREATE TEMPORARY VIEW orders AS
SELECT * EXCEPT (ship) REPLACE (try_cast(items.qty AS int) AS items.qty) FROM 'data/orders.json';

-- A field of an array of structs is an array. `get` gives NULL past the end, where `[0]` would raise an error.
SELECT id, items.sku, size(items) AS lines, get(items, 0).sku AS first_sku FROM orders;

-- Change each element, keep some, or ask about them.
SELECT
  id,
  transform(items, item -> lower(item.sku)) AS skus,
  filter(items, item -> item.qty > 2) AS bulk,
  exists(items, item -> item.qty IS NULL) AS needs_a_look
FROM orders;

-- Fold an array into one value.
SELECT id, aggregate(items, 0, (total, item) -> total + coalesce(item.qty, 0)) AS units FROM orders;

-- Make a map of two arrays, and look a key up.
SELECT id, map_from_arrays(items.sku, items.qty) AS quantities, quantities['KB-1'] AS keyboards FROM orders;
