-- Counts and sums over a left join, with zero for no match.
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

CREATE TABLE printed (name STRING, n BIGINT, total DECIMAL(20, 4)) WITH ('connector' = 'print');

INSERT INTO printed
SELECT b.name, COUNT(o.id), COALESCE(SUM(o.qty * o.price), 0)
FROM buyers b LEFT JOIN orders o ON o.buyer = b.name GROUP BY b.name;
