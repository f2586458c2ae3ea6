-- An interval join, grouped without a window.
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

CREATE TABLE printed (usr STRING, n BIGINT, most INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT f.usr, COUNT(c.page), MAX(c.ms) FROM offers f LEFT JOIN clicks c
ON f.usr = c.usr AND c.ts - INTERVAL '30' SECOND <= f.ts AND f.ts <= c.ts GROUP BY f.usr;
