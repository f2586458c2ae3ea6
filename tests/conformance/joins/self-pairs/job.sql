-- A self join with an equality and an inequality.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (a INT, b INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT a.id, b.id FROM orders a JOIN orders b ON a.buyer = b.buyer AND a.id < b.id;
