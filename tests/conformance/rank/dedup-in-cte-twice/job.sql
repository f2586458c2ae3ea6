-- A common table expression that is limited in two ways.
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
WITH ranked AS (SELECT sym, px, ROW_NUMBER() OVER (PARTITION BY sym ORDER BY px DESC) AS rn FROM ticks)
SELECT sym, px FROM ranked WHERE rn = 1 UNION ALL SELECT sym, -px FROM ranked WHERE rn <= 2;
