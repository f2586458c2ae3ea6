-- OVER by time cannot take updates.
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
  s INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, SUM(ms) OVER (ORDER BY ts) FROM (
SELECT usr, ms, ts
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY ts DESC) AS rn
  FROM clicks)
WHERE rn = 1);
