-- Grouping by window_end and window_time without window_start.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE entries (
  gate STRING,
  lane INT,
  n INT,
  score INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/entries.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  e TIMESTAMP(3),
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_end, SUM(n)
FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_end, window_time;
