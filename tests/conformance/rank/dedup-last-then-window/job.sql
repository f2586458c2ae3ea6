-- A window cannot follow a deduplication that updates.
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
  window_start TIMESTAMP(3),
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
WITH lasts AS (
SELECT usr, page, ts
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr, page ORDER BY ts DESC) AS rn
  FROM clicks)
WHERE rn = 1)
SELECT window_start, COUNT(*) FROM TUMBLE(TABLE lasts, DESCRIPTOR(ts), INTERVAL '10' SECOND)
GROUP BY window_start, window_end;
