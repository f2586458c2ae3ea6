-- ORDER BY with LIMIT does not keep the key of its input.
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
SELECT usr, SUM(ms) AS total FROM clicks GROUP BY usr ORDER BY total DESC LIMIT 2;
