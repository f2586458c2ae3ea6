-- Ties among counts.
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
  k INT,
  rn BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT k, rn
FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY c DESC) AS rn
  FROM (SELECT MOD(n, 11) AS k, COUNT(*) AS c FROM stragglers GROUP BY MOD(n, 11)))
WHERE rn <= 4;
