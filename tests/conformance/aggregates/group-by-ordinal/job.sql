-- A number in GROUP BY is a constant, not a position.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE sales (
  id INT,
  region STRING,
  item STRING,
  a INT,
  b INT,
  price DECIMAL(6, 2),
  weight DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/sales.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  k STRING,
  c BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT region, COUNT(*) FROM sales GROUP BY 1;
