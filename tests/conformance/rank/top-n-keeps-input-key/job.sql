-- Top-N without its number keeps the key of its input.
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
  page STRING,
  total INT,
  PRIMARY KEY (usr, page) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, page, total
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY total DESC, page) AS rn
  FROM (SELECT usr, page, SUM(ms) AS total FROM clicks GROUP BY usr, page))
WHERE rn <= 2;
