-- Window results in a UNION ALL are grouped by their bounds again.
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
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, window_end, SUM(bits)
FROM (
SELECT window_start, window_end, SUM(n) AS bits FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end
UNION ALL
SELECT window_start, window_end, MAX(n) AS bits FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND)) GROUP BY window_start, window_end)
GROUP BY window_start, window_end;
