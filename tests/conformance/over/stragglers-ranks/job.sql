-- RANK and DENSE_RANK among rows of equal time.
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
  r BIGINT,
  d BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT n, RANK() OVER w, DENSE_RANK() OVER w
FROM stragglers
WINDOW w AS (PARTITION BY gate ORDER BY ts);
