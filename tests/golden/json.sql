-- Rows that resemble one another take the learned paths; the later ones depart from them.
CREATE TEMPORARY VIEW docs AS SELECT * FROM VALUES
  ('{"id":1,"user":{"name":"Ada"},"tags":["a","b"]}'),
  ('{"id":2,"user":{"name":"Bo"},"tags":["c","d"]}'),
  ('{"id":3.5,"user":{"name":null},"tags":["e",7]}'),
  ('{"id":4,"user":{"name":"Cy"},"tags":["f","g"],"id":5}'),
  ('{"id":6,"user":{"name":"Di"},"tags":["h","i"]')
AS t(j);

SELECT from_json(j, 'id INT, user STRUCT<name: STRING>, tags ARRAY<STRING>') AS parsed FROM docs;

SELECT get_json_object(j, '$.id') AS id, get_json_object(j, '$.user.name') AS name, get_json_object(j, '$.tags[1]') AS tag FROM docs;

-- One path lies inside another.
SELECT get_json_object(j, '$.user') AS whole, get_json_object(j, '$.user.name') AS part FROM docs;

SELECT json_tuple(j, 'id', 'tags') FROM docs;

SELECT to_json(try_parse_json(j)) AS v, try_parse_json(j):tags::array<string> AS tags FROM docs;

-- Errors say what was expected, and where.
SELECT from_json(j, 'id INT', map('mode', 'FAILFAST')) FROM docs;

SELECT parse_json('{"a": 1, "a": 2}');

SELECT parse_json('["7", "x"]')::array<int>;
