-- A running total of an updating count.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT,
  buyer STRING,
  sku STRING,
  qty INT,
  price DECIMAL(8, 2),
  ts TIMESTAMP(3),
  pt AS PROCTIME()
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/orders.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  sku STRING,
  s BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT sku, SUM(n) OVER w
FROM (SELECT sku, COUNT(*) AS n FROM orders GROUP BY sku)
WINDOW w AS (ORDER BY sku);
