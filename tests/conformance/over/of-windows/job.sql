-- A running total of window results.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE clicks (
  usr STRING,
  page STRING,
  ms INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/clicks.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  window_start TIMESTAMP(3),
  total BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, SUM(n) OVER (ORDER BY window_time)
FROM (SELECT window_start, window_time, COUNT(*) AS n FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end, window_time);
