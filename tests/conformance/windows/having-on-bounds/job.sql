-- HAVING and outer conditions on the bounds of windows, over late rows.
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
SELECT 'hav', window_start, window_end, SUM(n)
FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_start, window_end
HAVING window_end <= TIMESTAMP '2024-03-05 09:00:30' AND COUNT(*) > 1
UNION ALL
SELECT 'out', window_start, window_end, bits FROM (
  SELECT window_start, window_end, gate, SUM(n) AS bits FROM TABLE(CUMULATE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)) GROUP BY window_start, window_end, gate)
WHERE gate = 'a' AND window_end > TIMESTAMP '2024-03-05 09:00:10';
