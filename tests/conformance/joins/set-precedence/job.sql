-- INTERSECT binds more tightly than UNION and EXCEPT, and types widen.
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

CREATE TABLE printed (v BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id FROM orders EXCEPT SELECT CAST(qty AS BIGINT) FROM orders INTERSECT SELECT tier FROM buyers UNION SELECT 77;
