-- A lateral subquery that only counts.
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

CREATE TABLE printed (name STRING, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT name, n FROM buyers b CROSS JOIN LATERAL (SELECT COUNT(*) AS n FROM orders o WHERE o.buyer = b.name);
