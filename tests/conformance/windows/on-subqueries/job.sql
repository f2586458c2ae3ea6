-- Window functions over a subquery and a common table expression, and with named arguments.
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
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
WITH narrow AS (SELECT n * 2 AS m, ts AS t FROM entries WHERE lane = 1)
SELECT 'cte', window_start, window_end, SUM(m)
FROM TABLE(TUMBLE(TABLE narrow, DESCRIPTOR(t), INTERVAL '10' SECOND))
GROUP BY window_start, window_end
UNION ALL
SELECT 'sub', w.window_start, w.window_end, SUM(w.n)
FROM TABLE(TUMBLE((SELECT n, ts FROM entries WHERE gate = 'b'), DESCRIPTOR(ts), INTERVAL '10' SECOND)) AS w
GROUP BY w.window_start, w.window_end
UNION ALL
SELECT 'arg', window_start, window_end, SUM(n)
FROM HOP(DATA => TABLE entries, TIMECOL => DESCRIPTOR(ts), SLIDE => INTERVAL '10' SECOND, SIZE => INTERVAL '20' SECOND)
GROUP BY window_start, window_end;
