-- Global aggregates over a condition that is never true.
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
  q STRING,
  v BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'lit', COUNT(*) FROM sales WHERE FALSE
UNION ALL
SELECT 'sum', SUM(a) FROM sales WHERE 1 = 0
UNION ALL
SELECT 'run', COUNT(*) FROM sales WHERE id > 100
UNION ALL
SELECT 'key', COUNT(*) FROM sales WHERE FALSE GROUP BY region
UNION ALL
SELECT 'row', id FROM sales WHERE FALSE
UNION ALL
SELECT 'one', 1;
