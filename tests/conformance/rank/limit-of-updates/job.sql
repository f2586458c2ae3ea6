-- LIMIT over an updating input.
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
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT COUNT(*) FROM (SELECT sku, COUNT(*) FROM orders GROUP BY sku LIMIT 2);
