-- Without the requirement, conflicts are deduplicated.
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.sink.require-on-conflict' = 'false';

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
  n BIGINT,
  usr STRING,
  PRIMARY KEY (n) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT COUNT(*), usr FROM clicks GROUP BY usr;
