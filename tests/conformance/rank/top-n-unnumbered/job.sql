-- The two slowest clicks of each user, without their number.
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
  usr STRING,
  page STRING,
  ms INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, page, ms
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY ms DESC) AS rn
  FROM clicks)
WHERE rn < 3;
