-- Rows of HOP and CUMULATE go into Top-N and deduplication.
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
  n INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'hop', window_start, window_end, n FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC) AS rn
  FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '15' SECOND)))
WHERE rn <= 2
UNION ALL
SELECT 'cum', window_start, window_end, n FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, gate ORDER BY ts DESC) AS rn
  FROM TABLE(CUMULATE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND)))
WHERE rn < 2;
