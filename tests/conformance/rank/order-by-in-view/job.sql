-- A view keeps its ORDER BY time, and so drops late rows.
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

CREATE VIEW sorted AS SELECT * FROM taps ORDER BY ts;

INSERT INTO printed
SELECT n FROM sorted;
