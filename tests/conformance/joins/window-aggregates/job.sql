-- Two window aggregates side by side.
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

CREATE TABLE printed (e TIMESTAMP(3), usr STRING, n BIGINT, m BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT a.window_end, a.usr, a.n, b.n
FROM (SELECT window_start, window_end, usr, COUNT(*) AS n FROM (SELECT * FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end, usr) a
LEFT JOIN (SELECT window_start, window_end, usr, COUNT(*) AS n FROM (SELECT * FROM TUMBLE(TABLE offers, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end, usr) b
ON a.usr = b.usr AND a.window_start = b.window_start AND a.window_end = b.window_end;
