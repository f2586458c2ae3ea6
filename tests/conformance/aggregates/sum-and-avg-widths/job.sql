-- The types of SUM and AVG, as their text and further arithmetic show them.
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
  v10 STRING,
  v11 STRING,
  v12 STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT region,
  CAST(SUM(CAST(weight AS FLOAT)) AS STRING),
  CAST(AVG(CAST(weight AS FLOAT)) AS STRING),
  CAST(AVG(weight) AS STRING),
  CAST(SUM(price) / 7 AS STRING),
  CAST(AVG(price) * 1.5 AS STRING),
  CAST(AVG(CAST(price AS DECIMAL(20, 10))) AS STRING),
  CAST(AVG(CAST(a * 10 AS TINYINT)) AS STRING),
  CAST(SUM(CAST(a * 10 AS TINYINT)) AS STRING),
  CAST(AVG(DISTINCT price) AS STRING),
  CAST(SUM(price * a) / SUM(a) AS STRING),
  CAST(AVG(CAST(a AS BIGINT) + 9000000000000000000) AS STRING),
  CAST(AVG(-a) AS STRING)
FROM sales
GROUP BY region;
