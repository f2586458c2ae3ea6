-- A lateral subquery with GROUP BY.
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

CREATE TABLE printed (name STRING, sku STRING, n INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT name, sku, n FROM buyers b, LATERAL (SELECT sku, SUM(qty) AS n FROM orders WHERE buyer = b.name GROUP BY sku);
