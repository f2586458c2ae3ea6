-- ORDER BY time with LIMIT is a Top-N, which drops no late row.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE taps (
  gate STRING,
  n INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/taps.csv',
  'format' = 'csv'
);

CREATE TABLE printed (
  n INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT n FROM taps ORDER BY ts LIMIT 3;
