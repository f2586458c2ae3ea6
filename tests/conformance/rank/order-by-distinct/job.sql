-- ORDER BY over DISTINCT.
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
  sku STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT DISTINCT o.sku FROM orders AS o ORDER BY o.sku DESC LIMIT 2;
