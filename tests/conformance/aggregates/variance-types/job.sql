-- Variance is computed in DOUBLE and then cast. One value has no sample variance.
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
  region STRING,
  v1 STRING,
  v2 STRING,
  v3 STRING,
  v4 STRING,
  v5 STRING,
  v6 STRING,
  v7 STRING,
  v8 STRING,
  v9 STRING,
  v10 STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT region,
  CAST(VAR_POP(price) AS STRING),
  CAST(STDDEV_SAMP(price) AS STRING),
  CAST(VARIANCE(a) AS STRING),
  CAST(STDDEV(a) AS STRING),
  CAST(VAR_POP(CAST(weight AS FLOAT)) AS STRING),
  CAST(STDDEV_POP(CAST(a AS BIGINT) + 4000000000) AS STRING),
  CAST(VAR_SAMP(CAST(a * 9 AS TINYINT)) AS STRING),
  CAST(VAR_POP(DISTINCT b) AS STRING),
  CAST(VAR_SAMP(weight) FILTER (WHERE id > 1) AS STRING),
  CAST(STDDEV_POP(CAST(price AS DECIMAL(20, 10))) AS STRING)
FROM sales
GROUP BY region;
