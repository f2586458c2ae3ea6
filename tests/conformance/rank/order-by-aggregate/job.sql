-- A leaderboard, sorted by an alias and a position.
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
  total INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, SUM(ms) AS total FROM clicks GROUP BY usr ORDER BY total DESC, 1 LIMIT 2;
