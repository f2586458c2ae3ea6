-- A time attribute survives UNNEST.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE clicks (
  usr STRING, page STRING, ms INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/clicks.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (s TIMESTAMP(3), part STRING, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
WITH parts AS (SELECT ts, part FROM clicks, UNNEST(ARRAY[usr, page]) AS t (part))
SELECT window_start, part, COUNT(*) FROM TUMBLE(TABLE parts, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end, part;
