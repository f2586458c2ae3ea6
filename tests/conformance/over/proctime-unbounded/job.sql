-- A running total by processing time.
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
  total DECIMAL(38, 2),
  earlier INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id, SUM(price) OVER w, LAG(id) OVER w
FROM orders
WINDOW w AS (PARTITION BY buyer ORDER BY pt);
