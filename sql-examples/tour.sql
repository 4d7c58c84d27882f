-- A tour of selex. Run it with `selex sql-examples/tour.sql`.

-- Rows as they often arrive: everything is text, and one column holds JSON.
CREATE TEMPORARY VIEW orders AS VALUES
  ('2012', 'tesla', '79900.50', '{"name": "Ada", "address": {"city": "London", "zip": "N1"}, "extras": ["tow bar"]}'),
  ('1997', 'ford', 'n/a', '{"name": "Linus", "address": {"city": "Helsinki"}, "extras": ["radio", "mats"]}')
  AS orders(year, make, price, buyer);

-- Change the types. try_cast gives NULL where cast would raise an error.
SELECT cast(year AS int) year, upper(make) make, try_cast(price AS decimal(10, 2)) price FROM orders;

-- Ask what the JSON holds, and parse it.
SELECT schema_of_json('{"name": "Ada", "address": {"city": "London", "zip": "N1"}, "extras": ["tow bar"]}') AS schema;

CREATE TEMPORARY VIEW parsed AS
SELECT make, from_json(buyer, 'name STRING, address STRUCT<city: STRING, zip: STRING>, extras ARRAY<STRING>') buyer
FROM orders;

-- Flatten it.
SELECT make, buyer.name, buyer.address.* FROM parsed;

-- Make a row of each element.
SELECT buyer.name, explode(buyer.extras) extra FROM parsed;

-- Nest it again, in another shape.
SELECT to_json(struct(make, buyer.address.city, transform(buyer.extras, e -> initcap(e)) extras)) summary FROM parsed;
