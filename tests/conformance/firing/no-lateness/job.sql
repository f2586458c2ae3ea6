-- Late firing needs a lateness.
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.emit.late-fire.enabled' = 'true';
SET 'table.exec.emit.late-fire.delay' = '0 s';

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
  gate STRING,
  w TIMESTAMP(3),
  s INT,
  hi INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT gate, TUMBLE_START(ts, INTERVAL '10' SECOND), SUM(n), MAX(n) FROM stragglers GROUP BY gate, TUMBLE(ts, INTERVAL '10' SECOND);
