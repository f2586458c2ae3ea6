-- Late rows after a short frame of time has been cleared.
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
  gate STRING,
  n INT,
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT gate, n, SUM(n) OVER w
FROM taps
WINDOW w AS (PARTITION BY gate ORDER BY ts RANGE BETWEEN INTERVAL '1' SECOND PRECEDING AND CURRENT ROW);
