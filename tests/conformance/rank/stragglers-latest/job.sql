-- The three latest rows: of equals the earlier wins.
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
  gate STRING,
  n INT,
  rn BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT gate, n, rn
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY gate ORDER BY ts DESC) AS rn
  FROM stragglers)
WHERE rn <= 3;
