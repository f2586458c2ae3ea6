-- A lateral subquery with an aggregate.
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

CREATE TABLE printed (name STRING, n BIGINT, most INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT name, n, most FROM buyers b, LATERAL (SELECT COUNT(*) AS n, MAX(qty) AS most FROM orders o WHERE o.buyer = b.name);
