-- A full join of hopping windows.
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

CREATE TABLE printed (s TIMESTAMP(3), code STRING, ms INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT COALESCE(a.window_start, b.window_start), a.code, b.ms
FROM (SELECT * FROM HOP(TABLE offers, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)) a
FULL JOIN (SELECT * FROM HOP(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)) b
ON a.usr = b.usr AND a.window_start = b.window_start AND a.window_end = b.window_end AND b.ms > 100;
