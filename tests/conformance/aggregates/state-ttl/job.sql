-- A long time to live changes nothing.
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.state.ttl' = '1 h';
SET 'table.exec.source.idle-timeout' = '1 min';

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
SELECT usr, COUNT(*) FROM clicks GROUP BY usr;
