-- Window deduplication of rows with equal times, and of late rows.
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
  n INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'min', window_start, window_end, gate, n FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, gate ORDER BY ts) AS rn
  FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '5' SECOND)))
WHERE rn = 1
UNION ALL
SELECT 'max', window_start, window_end, gate, n FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, gate ORDER BY ts DESC) AS rn
  FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '5' SECOND)))
WHERE rn <= 1;
