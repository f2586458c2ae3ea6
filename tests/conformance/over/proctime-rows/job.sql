-- A frame of rows by processing time.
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
  id INT,
  total INT,
  hi DECIMAL(8, 2)
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id, SUM(qty) OVER w, MAX(price) OVER w
FROM orders
WINDOW w AS (PARTITION BY sku ORDER BY pt ROWS BETWEEN 1 PRECEDING AND CURRENT ROW);
