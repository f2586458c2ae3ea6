-- OVER may be sorted by PROCTIME() itself.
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
  s INT,
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id, SUM(qty) OVER (PARTITION BY sku ORDER BY PROCTIME() ROWS 1 PRECEDING), COUNT(*) OVER (PARTITION BY sku ORDER BY PROCTIME() ROWS 1 PRECEDING) FROM orders;
