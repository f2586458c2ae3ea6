-- Of groups that tie, the one that changed first wins.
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
FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY hi DESC) AS rn
  FROM (SELECT MOD(n, 11) AS k, MAX(gate) AS hi FROM stragglers GROUP BY MOD(n, 11)))
WHERE rn <= 4;
