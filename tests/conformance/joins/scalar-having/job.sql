-- Scalar subqueries in HAVING and beside aggregates.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE buyers (
  name STRING, city STRING, tier INT
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/buyers.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (sku STRING, n BIGINT, total BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT sku, COUNT(*), (SELECT COUNT(*) FROM orders) FROM orders GROUP BY sku
HAVING SUM(qty) > (SELECT MAX(tier) * 2 FROM buyers);
