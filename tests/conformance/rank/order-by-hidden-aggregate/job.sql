-- ORDER BY may use an aggregate that is not selected.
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
  page STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT page FROM clicks GROUP BY page ORDER BY COUNT(*) DESC, page FETCH FIRST 2 ROWS ONLY;
