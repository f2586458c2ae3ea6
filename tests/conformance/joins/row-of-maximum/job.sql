-- Joining back to an aggregate finds the rows that hold the maximum.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (sku STRING, id INT) WITH ('connector' = 'print');

INSERT INTO printed
WITH most AS (SELECT sku, MAX(qty) AS qty FROM orders GROUP BY sku)
SELECT o.sku, o.id FROM orders o JOIN most m ON o.sku = m.sku AND o.qty = m.qty;
