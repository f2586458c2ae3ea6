-- Late rows are dropped even if their key is new.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE taps (
  gate STRING,
  n INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/taps.csv',
  'format' = 'csv'
);

CREATE TABLE printed (
  n INT,
  rn BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT n, rn
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY n ORDER BY ts) AS rn
  FROM taps)
WHERE rn <= 1;
