-- A regular join gives no time attribute.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE buyers (
  name STRING, city STRING, tier INT
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/buyers.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE clicks (
  usr STRING, page STRING, ms INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/clicks.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (s TIMESTAMP(3), n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
WITH j AS (SELECT c.ts FROM clicks c JOIN buyers b ON c.usr = b.name)
SELECT window_start, COUNT(*) FROM TUMBLE(TABLE j, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end;
