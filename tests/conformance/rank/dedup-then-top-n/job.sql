-- The users whose last click was slowest.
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
  ms INT,
  place BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, ms, place FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY ms DESC) AS place FROM (
SELECT usr, ms
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY ts DESC) AS rn
  FROM clicks)
WHERE rn = 1))
WHERE place <= 2;
