-- A limit of many rows.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE stragglers (
  gate STRING,
  n INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/stragglers.csv',
  'format' = 'csv'
);

CREATE TABLE printed (
  n INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT n FROM stragglers ORDER BY gate DESC, ts LIMIT 70 OFFSET 30;
