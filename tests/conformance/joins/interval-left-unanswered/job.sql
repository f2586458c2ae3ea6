-- Offers that no payment followed in time.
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

CREATE TABLE printed (code STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT f.code FROM offers f LEFT JOIN clicks c
ON f.usr = c.usr AND c.page = 'pay' AND c.ts >= f.ts AND c.ts < f.ts + INTERVAL '10' SECOND
WHERE c.usr IS NULL;
