-- FIRST_VALUE and LAST_VALUE in a frame of rows skip NULLs.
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
  ms INT,
  f INT,
  l INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, ms, FIRST_VALUE(ms) OVER w, LAST_VALUE(ms) OVER w
FROM clicks
WINDOW w AS (PARTITION BY usr ORDER BY ts ROWS BETWEEN 1 PRECEDING AND CURRENT ROW);
