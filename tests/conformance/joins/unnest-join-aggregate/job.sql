-- Unnested rows are joined and summed.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE goods (
  sku STRING, kind STRING, cost DECIMAL(6, 2)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/goods.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE baskets (
  id INT, items ARRAY<ROW<sku STRING, qty INT>>, tags ARRAY<STRING>, attrs MAP<STRING, INT>, grid ARRAY<ARRAY<INT>>, bag MULTISET<STRING>
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/baskets.json', 'format' = 'json'
);

CREATE TABLE printed (kind STRING, n INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT g.kind, SUM(i.qty) FROM baskets b CROSS JOIN UNNEST(b.items) AS i JOIN goods g ON g.sku = i.sku GROUP BY g.kind;
