-- LAG with a default that is longer than the value.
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
  p STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, LAG(page, 1, 'entered') OVER (PARTITION BY usr ORDER BY ts) FROM clicks;
