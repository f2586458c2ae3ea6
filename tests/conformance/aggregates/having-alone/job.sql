-- HAVING without GROUP BY, constant keys, and conditions that no row meets.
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
SELECT 'yes', SUM(a) FROM sales HAVING COUNT(*) > 3
UNION ALL
SELECT 'not', SUM(a) FROM sales HAVING COUNT(*) < 3
UNION ALL
SELECT 'key', COUNT(*) FROM sales GROUP BY 'x'
UNION ALL
SELECT 'par', COUNT(b) FROM sales GROUP BY ()
UNION ALL
SELECT 'dup', COUNT(*) FROM sales GROUP BY region, region HAVING region IS NULL
UNION ALL
SELECT 'nul', COUNT(CAST(NULL AS INT)) + COUNT(1) FROM sales;
