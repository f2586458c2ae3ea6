-- An array of arrays, unnested twice.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE baskets (
  id INT, items ARRAY<ROW<sku STRING, qty INT>>, tags ARRAY<STRING>, attrs MAP<STRING, INT>, grid ARRAY<ARRAY<INT>>, bag MULTISET<STRING>
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/baskets.json', 'format' = 'json'
);

CREATE TABLE printed (id INT, r INT, v INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, r, v FROM baskets, UNNEST(grid) WITH ORDINALITY AS g (line, r), UNNEST(line) AS l (v);
