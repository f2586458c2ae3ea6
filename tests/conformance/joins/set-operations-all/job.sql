-- INTERSECT ALL and EXCEPT ALL count duplicates.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE offers (
  usr STRING, code STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/offers.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (q STRING, v STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT 'i', * FROM (SELECT buyer FROM orders INTERSECT ALL SELECT usr FROM offers)
UNION ALL SELECT 'e', * FROM (SELECT buyer FROM orders EXCEPT ALL SELECT usr FROM offers);
