-- Window table functions cannot fire early.
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.emit.early-fire.enabled' = 'true';
SET 'table.exec.emit.early-fire.delay' = '0 s';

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
  w TIMESTAMP(3),
  s INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, SUM(n) FROM TUMBLE(TABLE taps, DESCRIPTOR(ts), INTERVAL '10' SECOND)
GROUP BY window_start, window_end;
