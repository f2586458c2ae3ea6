-- QUALIFY keeps the latest click of each user.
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
  PRIMARY KEY (usr) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, page FROM clicks
QUALIFY ROW_NUMBER() OVER (PARTITION BY usr ORDER BY ts DESC) = 1;
