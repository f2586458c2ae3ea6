-- Ordinality follows the fields of a row.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE baskets (
  id INT, items ARRAY<ROW<sku STRING, qty INT>>, tags ARRAY<STRING>, attrs MAP<STRING, INT>, grid ARRAY<ARRAY<INT>>, bag MULTISET<STRING>
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/baskets.json', 'format' = 'json'
);

CREATE TABLE printed (id INT, sku STRING, qty INT, n INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, t.* FROM baskets LEFT JOIN UNNEST(items) WITH ORDINALITY AS t (sku, qty, n) ON TRUE;
