-- A UNION ALL of two filters of one table keeps its time attribute.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE entries (
  gate STRING,
  lane INT,
  n INT,
  score INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '20' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/entries.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE VIEW merged AS
SELECT n, ts FROM entries WHERE gate = 'a'
UNION ALL
SELECT CAST(-n AS BIGINT), ts FROM entries WHERE lane = 2;

CREATE TABLE printed (
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  t TIMESTAMP(3),
  bits BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, window_end, window_time, SUM(n)
FROM TABLE(TUMBLE(TABLE merged, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_start, window_end, window_time;
