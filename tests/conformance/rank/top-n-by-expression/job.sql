-- Ranking by a computed value within a computed partition.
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
  rn BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id, rn
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY MOD(id, 2) ORDER BY qty * price DESC) AS rn
  FROM orders)
WHERE 2 >= rn;
