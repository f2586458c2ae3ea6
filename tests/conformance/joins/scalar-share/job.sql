-- A share of the total, with a subquery inside an aggregate too.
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

CREATE TABLE printed (sku STRING, share DOUBLE, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT sku, CAST(SUM(qty) AS DOUBLE) / (SELECT SUM(qty) FROM orders),
  COUNT(CASE WHEN buyer IN (SELECT name FROM buyers WHERE city = 'Oslo') THEN 1 END)
FROM orders GROUP BY sku;
