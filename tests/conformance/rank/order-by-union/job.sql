-- ORDER BY and LIMIT apply to the whole union.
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
  n INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT px AS n FROM ticks UNION ALL SELECT ms FROM clicks ORDER BY n NULLS LAST LIMIT 3;
