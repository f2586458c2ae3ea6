-- Counting the rows of a Top-N.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE clicks (
  usr STRING,
  page STRING,
  ms INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/clicks.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT COUNT(*)
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY ms DESC) AS rn
  FROM clicks)
WHERE rn <= 2;
