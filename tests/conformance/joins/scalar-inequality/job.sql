-- A running count by a correlated inequality.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (id INT, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, (SELECT COUNT(*) FROM orders p WHERE p.ts < o.ts AND p.sku = o.sku) FROM orders o;
