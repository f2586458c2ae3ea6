-- A row number over the aggregate of the same SELECT.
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
  total INT,
  rn BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT * FROM (
  SELECT sku, SUM(qty) AS total, ROW_NUMBER() OVER (ORDER BY SUM(qty) DESC) AS rn FROM orders GROUP BY sku)
WHERE rn <= 2;
