-- Aggregates of aggregates, whose groups and values come and go.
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

CREATE VIEW totals AS SELECT item, COUNT(*) AS c, SUM(a) AS total FROM sales GROUP BY item;

CREATE TABLE printed (
  q STRING,
  k BIGINT,
  c BIGINT,
  d BIGINT,
  lo INT,
  mean INT,
  spread DOUBLE
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'key', c, COUNT(*), COUNT(DISTINCT total), MIN(total), AVG(total), VAR_POP(CAST(total AS DOUBLE))
FROM totals GROUP BY c
UNION ALL
SELECT 'all', 0, COUNT(*), COUNT(DISTINCT total), MIN(total), AVG(total), STDDEV_SAMP(CAST(total AS DOUBLE))
FROM totals
UNION ALL
SELECT 'nil', 0, COUNT(*), COUNT(DISTINCT total), MIN(total), AVG(total), VAR_POP(CAST(total AS DOUBLE))
FROM totals WHERE c < 2;
