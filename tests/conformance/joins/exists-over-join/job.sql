-- EXISTS that reads both tables of a join.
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

CREATE TABLE printed (id INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT o.id FROM orders o JOIN buyers b ON o.buyer = b.name
WHERE EXISTS (SELECT 1 FROM orders p JOIN buyers c ON p.buyer = c.name WHERE p.sku = o.sku AND c.city <> b.city);
