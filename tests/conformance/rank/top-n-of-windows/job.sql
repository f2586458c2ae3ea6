-- The busiest windows of all time, keyed as the windows are.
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
  usr STRING,
  ws TIMESTAMP(3),
  we TIMESTAMP(3),
  total INT,
  rn BIGINT,
  PRIMARY KEY (usr, rn) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, window_start, window_end, total, rn
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY usr ORDER BY total DESC) AS rn
  FROM (SELECT usr, window_start, window_end, SUM(ms) AS total
    FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY usr, window_start, window_end))
WHERE rn <= 2;
