-- Two interval joins in a row.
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

CREATE TABLE printed (code STRING, a STRING, b STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT f.code, c.page, d.page FROM offers f
JOIN clicks c ON f.usr = c.usr AND c.ts BETWEEN f.ts AND f.ts + INTERVAL '5' SECOND
LEFT JOIN clicks d ON d.usr = c.usr AND d.ts > c.ts AND d.ts <= TIMESTAMPADD(SECOND, 6, c.ts);
