-- A window over the result of an interval join.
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

CREATE TABLE printed (s TIMESTAMP(3), n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
WITH hits AS (
  SELECT f.code, f.ts FROM offers f JOIN clicks c ON f.usr = c.usr AND c.ts BETWEEN f.ts AND f.ts + INTERVAL '20' SECOND)
SELECT window_start, COUNT(*) FROM TUMBLE(TABLE hits, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end;
