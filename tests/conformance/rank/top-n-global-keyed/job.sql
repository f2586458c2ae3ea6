-- A leaderboard keyed by its groups.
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
  total INT,
  PRIMARY KEY (usr) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, total
FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY total DESC) AS rn
  FROM (SELECT usr, SUM(ms) AS total FROM clicks GROUP BY usr))
WHERE rn <= 2;
