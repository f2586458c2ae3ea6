-- An interval join in comma syntax.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE clicks (
  usr STRING, page STRING, ms INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/clicks.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE offers (
  usr STRING, code STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/offers.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (code STRING, page STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT f.code, c.page FROM offers f, clicks c
WHERE f.usr = c.usr AND f.ts BETWEEN c.ts - INTERVAL '10' SECOND AND c.ts AND c.ms > 90;
