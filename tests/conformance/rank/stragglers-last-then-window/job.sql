-- A window counts a row that was replaced only after it closed.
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
  window_start TIMESTAMP(3),
  n BIGINT,
  hi INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
WITH lasts AS (
SELECT n, ts
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY MOD(n, 7) ORDER BY ts DESC) AS rn
  FROM stragglers)
WHERE rn = 1)
SELECT window_start, COUNT(*), MAX(n) FROM TUMBLE(TABLE lasts, DESCRIPTOR(ts), INTERVAL '5' SECOND)
GROUP BY window_start, window_end;
