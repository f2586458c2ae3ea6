-- Price rises in each window.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE ticks (
  sym STRING,
  px INT,
  vol INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '3' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/ticks.csv',
  'format' = 'csv'
);

CREATE TABLE printed (
  window_start TIMESTAMP(3),
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
WITH moves AS (SELECT ts, px - LAG(px) OVER (PARTITION BY sym ORDER BY ts) AS d FROM ticks)
SELECT window_start, COUNT(*) FROM TUMBLE(TABLE moves, DESCRIPTOR(ts), INTERVAL '10' SECOND)
WHERE d > 0 GROUP BY window_start, window_end;
