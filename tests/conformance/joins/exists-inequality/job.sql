-- NOT EXISTS with an inequality finds the latest order of each buyer.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (id INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id FROM orders o WHERE NOT EXISTS (SELECT 1 FROM orders p WHERE p.buyer = o.buyer AND p.ts > o.ts);
