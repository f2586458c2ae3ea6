-- A right interval join whose range lies wholly in the past.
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

CREATE TABLE printed (code STRING, usr STRING, ms INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT f.code, c.usr, c.ms FROM offers f RIGHT JOIN clicks c
ON f.usr = c.usr AND f.ts BETWEEN c.ts - INTERVAL '15' SECOND AND c.ts - INTERVAL '4' SECOND;
