-- A join of session windows.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE clicks (
  usr STRING, page STRING, ms INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/clicks.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (usr STRING, s TIMESTAMP(3), n BIGINT, m BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
WITH s AS (SELECT * FROM SESSION(TABLE clicks PARTITION BY usr, DESCRIPTOR(ts), INTERVAL '6' SECOND))
SELECT a.usr, a.window_start, a.n, b.n
FROM (SELECT usr, window_start, window_end, COUNT(*) AS n FROM s GROUP BY usr, window_start, window_end) a
JOIN (SELECT usr, window_start, window_end, COUNT(ms) AS n FROM s GROUP BY usr, window_start, window_end) b
ON a.usr = b.usr AND a.window_start = b.window_start AND a.window_end = b.window_end;
