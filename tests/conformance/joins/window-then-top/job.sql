-- Window Top-N over a window join.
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

CREATE TABLE printed (code STRING, ms INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT code, ms FROM (
  SELECT a.code, b.ms, ROW_NUMBER() OVER (PARTITION BY a.window_start, a.window_end ORDER BY b.ms DESC) AS rn
  FROM (SELECT * FROM TUMBLE(TABLE offers, DESCRIPTOR(ts), INTERVAL '10' SECOND)) a
  JOIN (SELECT * FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND)) b ON a.usr = b.usr AND a.window_start = b.window_start AND a.window_end = b.window_end)
WHERE rn <= 1;
