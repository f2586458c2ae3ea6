-- SESSION without an aggregate gives each row with its session, and drops late ones.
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
  gate STRING,
  n INT,
  ts TIMESTAMP(3),
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  t TIMESTAMP(3)
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT gate, n, CAST(ts AS TIMESTAMP(3)), window_start, window_end, window_time
FROM TABLE(SESSION(TABLE entries PARTITION BY gate, DESCRIPTOR(ts), INTERVAL '4' SECOND));
