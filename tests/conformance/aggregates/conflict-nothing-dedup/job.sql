-- DO NOTHING over the latest row of each user.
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
  page STRING,
  usr STRING,
  PRIMARY KEY (page) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT page, usr
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY ts DESC) AS rn
  FROM clicks)
WHERE rn = 1
ON CONFLICT DO NOTHING;
