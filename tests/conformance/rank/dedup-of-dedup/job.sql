-- The latest of the first visits to each page.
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
  page STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, page
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY ts DESC) AS rn
  FROM (SELECT usr, page, ts
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr, page ORDER BY ts) AS rn
  FROM clicks)
WHERE rn = 1))
WHERE rn = 1;
