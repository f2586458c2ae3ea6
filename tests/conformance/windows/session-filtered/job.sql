-- A WHERE between SESSION and its GROUP BY.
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
  gate STRING,
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT gate, window_start, window_end, SUM(n)
FROM TABLE(SESSION(TABLE entries PARTITION BY gate, DESCRIPTOR(ts), INTERVAL '4' SECOND))
WHERE lane = 1 AND n <> 8
GROUP BY gate, window_start, window_end;
