-- The columns of an unnested map, by their own names.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE baskets (
  id INT, items ARRAY<ROW<sku STRING, qty INT>>, tags ARRAY<STRING>, attrs MAP<STRING, INT>, grid ARRAY<ARRAY<INT>>, bag MULTISET<STRING>
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/baskets.json', 'format' = 'json'
);

CREATE TABLE printed (id INT, k STRING, v INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, m.* FROM baskets LEFT JOIN UNNEST(attrs) AS m ON TRUE;
