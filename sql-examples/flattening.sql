-- Structs to columns, and arrays to rows.
CREATE TEMPORARY VIEW people AS SELECT * FROM 'data/people.json';

-- One star opens one level, as in Spark.
SELECT id, address.* FROM people;

-- Two stars go on to the leaves, and name each by its path.
SELECT id, address.** FROM people;

-- By themselves they flatten the whole row. EXCEPT leaves out a branch.
SELECT ** EXCEPT (address.previous) FROM people;

-- An array stays whole unless you explode it. The order with no items keeps its row.
FROM 'data/orders.json' |> CALL flatten_structs(explode => array('items'), position => true);

-- Choose the separator, or stop at a depth.
FROM 'data/orders.json' |> DROP items |> CALL flatten_structs(separator => '.', depth => 1);
