-- An OVER aggregate that nothing reads drops no row.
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
  n INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT n FROM (SELECT n, SUM(n) OVER (ORDER BY ts) AS s FROM taps);
