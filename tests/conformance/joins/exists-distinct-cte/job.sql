-- A common table expression inside and outside a subquery.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (id INT) WITH ('connector' = 'print');

INSERT INTO printed
WITH big AS (SELECT * FROM orders WHERE qty >= 2)
SELECT id FROM big a WHERE NOT EXISTS (SELECT DISTINCT buyer FROM big b WHERE b.sku = a.sku AND b.qty > a.qty);
