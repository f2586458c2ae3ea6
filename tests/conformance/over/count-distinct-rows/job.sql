-- Distinct values in a frame of rows, and a frame of text.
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
  n BIGINT,
  lo STRING,
  l STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, COUNT(DISTINCT page) OVER w, MIN(page) OVER w, LISTAGG(page) OVER w FROM clicks
WINDOW w AS (PARTITION BY usr ORDER BY ts ROWS BETWEEN 3 PRECEDING AND CURRENT ROW);
