-- OVER in the SELECT of a window aggregate.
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
SELECT window_start, SUM(COUNT(*)) OVER (ORDER BY window_time ROWS 1 PRECEDING)
FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND)
GROUP BY window_start, window_end, window_time;
