-- A condition on a key guards the aggregates of its group.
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
  b INT,
  v INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT b, SUM(a / b) FROM sales GROUP BY b HAVING b <> 0;
