-- A row number that is renamed, limited and then cast.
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
  place INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT sym, CAST(place AS INT) FROM (SELECT sym, rn AS place FROM (
  SELECT sym, ROW_NUMBER() OVER (PARTITION BY sym ORDER BY px DESC) AS rn FROM ticks))
WHERE place < 3;
