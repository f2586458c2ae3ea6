-- OVER needs ascending time.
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
SELECT usr, SUM(ms) OVER w
FROM clicks
WINDOW w AS (PARTITION BY usr ORDER BY ts DESC);
