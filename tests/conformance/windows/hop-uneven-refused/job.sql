-- An aggregate over HOP needs a size that is a multiple of the slide.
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
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, window_end, SUM(n)
FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '4' SECOND))
GROUP BY window_start, window_end;
