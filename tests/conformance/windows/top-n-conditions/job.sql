-- The conditions that limit a window Top-N, over late rows.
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

CREATE VIEW ranked AS
SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY score DESC, n) AS rn
FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND));

CREATE TABLE printed (
  q STRING,
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  n INT,
  rn BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'eq', window_start, window_end, n, rn FROM ranked WHERE rn = 2
UNION ALL
SELECT 'lt', window_start, window_end, n, rn FROM ranked WHERE rn < 3
UNION ALL
SELECT 'in', window_start, window_end, n, rn FROM ranked WHERE rn BETWEEN 2 AND 3
UNION ALL
SELECT 'ge', window_start, window_end, n, rn FROM ranked WHERE 2 >= rn AND gate = 'a';
