-- A multiset gives each element as often as it holds it.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE baskets (
  id INT, items ARRAY<ROW<sku STRING, qty INT>>, tags ARRAY<STRING>, attrs MAP<STRING, INT>, grid ARRAY<ARRAY<INT>>, bag MULTISET<STRING>
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/baskets.json', 'format' = 'json'
);

CREATE TABLE printed (id INT, v STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, v FROM baskets CROSS JOIN UNNEST(bag) AS m (v);
