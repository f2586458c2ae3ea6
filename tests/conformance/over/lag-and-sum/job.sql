-- LAG and an aggregate over the same window, written out twice.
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
  d INT,
  s INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT sym, px - LAG(px, 1, px) OVER (PARTITION BY sym ORDER BY ts), SUM(vol) OVER (PARTITION BY sym ORDER BY ts) FROM ticks;
