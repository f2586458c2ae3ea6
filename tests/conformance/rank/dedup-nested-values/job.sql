-- Deduplication keeps nested values whole.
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
  r ROW<page STRING, ms INT>,
  a ARRAY<INT>
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, r, a
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY ts DESC) AS rn
  FROM (SELECT usr, ts, ROW(page, ms) AS r, ARRAY[ms, 1] AS a FROM clicks))
WHERE rn = 1;
