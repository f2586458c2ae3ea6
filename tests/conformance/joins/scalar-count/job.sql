-- A correlated COUNT is 0 where there is no row.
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

CREATE TABLE printed (name STRING, n BIGINT, m BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT name, (SELECT COUNT(*) FROM orders o WHERE o.buyer = b.name),
  (SELECT COUNT(*) + 1 FROM orders o WHERE o.buyer = b.name AND qty > 2)
FROM buyers b;
