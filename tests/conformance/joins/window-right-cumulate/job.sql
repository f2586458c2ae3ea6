-- A right join of cumulating windows.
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

CREATE TABLE printed (e TIMESTAMP(3), code STRING, ms INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT b.window_end, a.code, b.ms
FROM (SELECT * FROM CUMULATE(TABLE offers, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)) a
RIGHT JOIN (SELECT * FROM CUMULATE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)) b
ON a.usr = b.usr AND a.window_start = b.window_start AND a.window_end = b.window_end;
