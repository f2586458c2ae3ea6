-- Arrays, rows and maps pass through the state of a join.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE baskets (
  id INT, items ARRAY<ROW<sku STRING, qty INT>>, tags ARRAY<STRING>, attrs MAP<STRING, INT>, grid ARRAY<ARRAY<INT>>, bag MULTISET<STRING>
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/baskets.json', 'format' = 'json'
);

CREATE TABLE printed (id INT, tags ARRAY<STRING>, items ARRAY<ROW<sku STRING, qty INT>>, a INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT o.id, b.tags, b.items, b.attrs['a'] FROM orders o LEFT JOIN baskets b ON o.id = b.id WHERE o.id < 6;
