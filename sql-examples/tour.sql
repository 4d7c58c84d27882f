-- A tour of selex. Run it with `selex sql-examples/tour.sql`. The README in this folder lists the files that go further.

-- Rows as they often arrive: everything is text, and one column holds JSON.
CREATE TEMPORARY VIEW orders AS VALUES
  ('2012', 'tesla', '79900.50', '{"name": "Ada", "address": {"city": "London", "zip": "N1"}, "extras": ["tow bar"]}'),
  ('1997', 'ford', 'n/a', '{"name": "Linus", "address": {"city": "Helsinki"}, "extras": ["radio", "mats"]}')
  AS orders(year, make, price, buyer);

-- 1. Change some types, and keep the other columns. try_cast gives NULL where cast would raise an error.
SELECT * EXCEPT (buyer) REPLACE (cast(year AS int) AS year, try_cast(price AS decimal(10, 2)) AS price) FROM orders;

-- 2. Expand the JSON. Its schema comes from all rows.
CREATE TEMPORARY VIEW expanded AS FROM orders |> SELECT make, buyer |> CALL expand_json('buyer');

SELECT * FROM expanded;

-- 3. Flatten it: a column for each field, and a row for each extra.
CREATE TEMPORARY VIEW flat AS FROM expanded |> CALL flatten_structs(explode => array('extras'));

SELECT * FROM flat;

-- 4. Nest it again, and make a document of each row.
FROM flat |> CALL nest_columns('address') |> SELECT to_json(struct(name, address, initcap(extras) AS extra)) AS document;
