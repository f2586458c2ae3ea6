-- The alias of an array of plain values names its column.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE baskets (
  id INT, items ARRAY<ROW<sku STRING, qty INT>>, tags ARRAY<STRING>, attrs MAP<STRING, INT>, grid ARRAY<ARRAY<INT>>, bag MULTISET<STRING>
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/baskets.json', 'format' = 'json'
);

CREATE TABLE printed (id INT, tag STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, tag FROM baskets CROSS JOIN UNNEST(tags) AS tag;
