-- A second USING joins on the merged column of the first.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE goods (
  sku STRING, kind STRING, cost DECIMAL(6, 2)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/goods.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (sku STRING, id INT, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT sku, id, n FROM orders JOIN goods USING (sku)
LEFT JOIN (SELECT sku, COUNT(*) AS n FROM orders GROUP BY sku) AS c USING (sku);
