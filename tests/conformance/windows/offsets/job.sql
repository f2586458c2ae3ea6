-- Offsets of HOP and CUMULATE: positive, negative and longer than the window.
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
SELECT 'h+3', window_start, window_end, SUM(n)
FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND, INTERVAL '3' SECOND))
GROUP BY window_start, window_end
UNION ALL
SELECT 'h-x', window_start, window_end, SUM(n)
FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND, INTERVAL '-27' SECOND))
GROUP BY window_start, window_end
UNION ALL
SELECT 'c+3', window_start, window_end, SUM(n)
FROM TABLE(CUMULATE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND, INTERVAL '3' SECOND))
GROUP BY window_start, window_end
UNION ALL
SELECT 'c-x', window_start, window_end, SUM(n)
FROM TABLE(CUMULATE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND, INTERVAL '-43' SECOND))
GROUP BY window_start, window_end;
