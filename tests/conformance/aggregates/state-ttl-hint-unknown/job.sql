-- STATE_TTL must name the input.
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
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT /*+ STATE_TTL('other' = '1d') */ usr, COUNT(*) FROM clicks GROUP BY usr;
