-- The two latest arrivals.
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
  id INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT sku, id
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY sku ORDER BY id DESC, pt) AS rn
  FROM orders)
WHERE rn <= 2;
