-- DO ERROR passes rows whose keys differ.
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
  name STRING,
  n BIGINT,
  PRIMARY KEY (name) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT UPPER(usr), COUNT(*) FROM clicks GROUP BY usr
ON CONFLICT DO ERROR;
