-- A window anti join through NOT IN.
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

CREATE TABLE printed (ms INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT ms FROM (SELECT * FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND)) a
WHERE usr NOT IN (SELECT usr FROM (SELECT * FROM TUMBLE(TABLE offers, DESCRIPTOR(ts), INTERVAL '10' SECOND)) b
  WHERE a.window_start = b.window_start AND a.window_end = b.window_end);
