-- The time column as a value after a window function.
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
  earliest TIMESTAMP(3),
  latest TIMESTAMP(3),
  times BIGINT,
  head INT,
  tail INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, window_end, MIN(ts), MAX(ts), COUNT(DISTINCT ts), FIRST_VALUE(n), LAST_VALUE(n)
FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_start, window_end;
