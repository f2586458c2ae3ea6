-- The type of a mean of decimals.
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
  mean STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id, CAST(AVG(price) OVER w AS STRING)
FROM orders
WINDOW w AS (PARTITION BY sku ORDER BY pt ROWS 2 PRECEDING);
