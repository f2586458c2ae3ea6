-- A moving mean and deviation.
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
  sym STRING,
  px INT,
  mean DOUBLE,
  dev DOUBLE
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT sym, px, AVG(CAST(px AS DOUBLE)) OVER w, ROUND(STDDEV_POP(CAST(px AS DOUBLE)) OVER w, 4)
FROM ticks
WINDOW w AS (PARTITION BY sym ORDER BY ts RANGE INTERVAL '10' SECOND PRECEDING);
