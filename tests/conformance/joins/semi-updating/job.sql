-- A semi join whose both sides update.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (sku STRING, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM (SELECT sku, COUNT(*) AS n FROM orders GROUP BY sku) WHERE n IN (SELECT COUNT(*) FROM orders GROUP BY buyer);
