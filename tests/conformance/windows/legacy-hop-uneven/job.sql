-- GROUP BY HOP with gaps between windows, and with a size that is no multiple of the slide.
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
  q STRING,
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'gaps', HOP_START(ts, INTERVAL '10' SECOND, INTERVAL '4' SECOND),
  HOP_END(ts, INTERVAL '10' SECOND, INTERVAL '4' SECOND), SUM(n)
FROM entries
GROUP BY HOP(ts, INTERVAL '10' SECOND, INTERVAL '4' SECOND)
UNION ALL
SELECT 'laps', HOP_START(ts, INTERVAL '4' SECOND, INTERVAL '10' SECOND),
  HOP_END(ts, INTERVAL '4' SECOND, INTERVAL '10' SECOND), SUM(n)
FROM entries
GROUP BY HOP(ts, INTERVAL '4' SECOND, INTERVAL '10' SECOND);
