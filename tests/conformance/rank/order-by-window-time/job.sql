-- Window results, sorted by their time.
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
  usr STRING,
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, COUNT(*) FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '20' SECOND)
GROUP BY usr, window_start, window_end, window_time ORDER BY window_time, usr DESC;
