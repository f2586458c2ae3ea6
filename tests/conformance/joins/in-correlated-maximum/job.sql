-- IN over a correlated aggregate.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (id INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id FROM orders o WHERE qty IN (SELECT MAX(qty) FROM orders p WHERE p.buyer = o.buyer);
