-- A window judges the late rows of an OVER.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE stragglers (
  gate STRING,
  n INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/stragglers.csv',
  'format' = 'csv'
);

CREATE TABLE printed (
  w TIMESTAMP(3),
  t INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
WITH sums AS (SELECT ts, SUM(n) OVER (PARTITION BY gate ORDER BY ts ROWS 1 PRECEDING) AS s FROM stragglers)
SELECT window_start, SUM(s) FROM TUMBLE(TABLE sums, DESCRIPTOR(ts), INTERVAL '3' SECOND)
GROUP BY window_start, window_end;
