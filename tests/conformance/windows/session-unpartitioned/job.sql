-- SESSION without PARTITION BY puts all keys into the same sessions.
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
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  bits INT,
  gates BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, window_end, SUM(n), COUNT(DISTINCT gate)
FROM TABLE(SESSION(TABLE entries, DESCRIPTOR(ts), INTERVAL '3' SECOND))
GROUP BY window_start, window_end;
