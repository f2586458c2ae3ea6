-- Session numbers from LAG and a running sum.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE clicks (
  usr STRING,
  page STRING,
  ms INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/clicks.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  usr STRING,
  ts TIMESTAMP(3),
  visit INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, ts, SUM(CASE WHEN seen IS NULL OR TIMESTAMPDIFF(SECOND, seen, ts) > 10 THEN 1 ELSE 0 END) OVER (PARTITION BY usr ORDER BY ts)
FROM (SELECT usr, ts, LAG(ts) OVER (PARTITION BY usr ORDER BY ts) AS seen FROM clicks);
