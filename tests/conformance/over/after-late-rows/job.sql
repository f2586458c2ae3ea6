-- A second OVER judges the late rows of the first.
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
  n INT,
  t INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT n, SUM(s) OVER (ORDER BY ts)
FROM (SELECT n, ts, SUM(n) OVER (PARTITION BY gate ORDER BY ts ROWS 1 PRECEDING) AS s FROM stragglers);
