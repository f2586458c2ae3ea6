-- The best windows of each key so far.
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.emit.early-fire.enabled' = 'true';
SET 'table.exec.emit.early-fire.delay' = '0 s';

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
  s INT,
  rn BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT gate, s, rn
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY gate ORDER BY s DESC) AS rn
  FROM (SELECT gate, SUM(n) AS s FROM stragglers GROUP BY gate, TUMBLE(ts, INTERVAL '10' SECOND)))
WHERE rn <= 2;
