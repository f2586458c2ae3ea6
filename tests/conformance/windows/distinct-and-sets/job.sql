-- SELECT DISTINCT, grouping sets, a constant key and an unused aggregate in windows.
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
  gate STRING,
  v BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'dis', window_start, window_end, gate, 0 FROM (SELECT DISTINCT window_start, window_end, gate FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND)))
UNION ALL
SELECT 'set', window_start, window_end, gate, SUM(n) * 10 + GROUPING(gate, lane)
FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '40' SECOND))
GROUP BY window_start, window_end, GROUPING SETS ((gate), (lane), ())
UNION ALL
SELECT 'con', window_start, window_end, k, c FROM (
  SELECT window_start, window_end, 'x' AS k, COUNT(*) AS c, MAX(n) AS unused FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end, 'x');
