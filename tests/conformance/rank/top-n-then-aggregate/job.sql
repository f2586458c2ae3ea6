-- An average over the three latest prices.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE ticks (
  sym STRING,
  px INT,
  vol INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '3' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/ticks.csv',
  'format' = 'csv'
);

CREATE TABLE printed (
  sym STRING,
  mean INT,
  PRIMARY KEY (sym) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT sym, AVG(px)
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY sym ORDER BY ts DESC) AS rn
  FROM ticks)
WHERE rn <= 3
GROUP BY sym;
