-- QUALIFY on a running maximum.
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
  px INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT sym, px FROM ticks QUALIFY px = MAX(px) OVER (PARTITION BY sym ORDER BY ts);
