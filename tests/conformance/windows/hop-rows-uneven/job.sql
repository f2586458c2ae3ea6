-- Without an aggregate the size of HOP need not be a multiple of its slide.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE entries (
  gate STRING,
  lane INT,
  n INT,
  score INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/entries.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  q STRING,
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  n INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'gaps', window_start, window_end, n FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '4' SECOND))
UNION ALL
SELECT 'laps', window_start, window_end, n FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '4' SECOND, INTERVAL '6' SECOND)) WHERE gate = 'b';
