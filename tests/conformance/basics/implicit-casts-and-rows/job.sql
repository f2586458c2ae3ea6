-- INSERT widens numbers, times and the fields of rows. Output columns may share a name.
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

CREATE VIEW nested AS
SELECT *, CAST(ROW(a, region) AS ROW<num INT, name STRING>) AS r FROM sales;

CREATE TABLE printed (
  id BIGINT,
  again DECIMAL(12, 1),
  price DECIMAL(5, 1),
  f BIGINT,
  t TIMESTAMP(0),
  r ROW<x BIGINT, y STRING>,
  y STRING,
  c VARCHAR(2)
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id, id, price, a, TIMESTAMP '2024-03-05 09:00:01.987', v.r, v.r.name, item
FROM nested AS v
WHERE r.num > 2;
