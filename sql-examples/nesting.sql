-- Columns to structs, and rows to arrays.
CREATE TEMPORARY VIEW flat AS SELECT * FROM 'data/customers.csv';

-- Make a struct of the columns that start with `address_`. `first_name` and `zip_code` stay whole.
SELECT * FROM nest_columns(TABLE(flat), 'address', separator => '_');

-- A longer prefix makes a struct inside that one.
FROM flat |> CALL nest_columns('address', 'address_geo') |> SELECT to_json(struct(*)) AS document;

-- For any other shape, build the struct yourself.
SELECT id, struct(first_name AS name, address_city AS city) AS contact FROM flat;

-- Gather rows into an array of structs: the reverse of exploding.
FROM 'data/orders.json'
|> CALL flatten_structs(explode => array('items'))
|> WHERE items_sku IS NOT NULL
|> AGGREGATE collect_list(struct(id, ship_city AS city)) AS orders GROUP BY items_sku AS sku
|> ORDER BY sku;
