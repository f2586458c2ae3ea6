-- A row number without a limit, by an ordinary column.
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
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id, ROW_NUMBER() OVER w
FROM orders
WINDOW w AS (PARTITION BY sku ORDER BY id);
