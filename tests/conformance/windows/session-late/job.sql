-- Late rows in SESSION, with one partition key and with two.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE entries (
  gate STRING,
  lane INT,
  n INT,
  score INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/entries.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  q STRING,
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  gate STRING,
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'one', window_start, window_end, gate, SUM(n)
FROM TABLE(SESSION(TABLE entries PARTITION BY gate, DESCRIPTOR(ts), INTERVAL '4' SECOND))
GROUP BY gate, window_start, window_end
UNION ALL
SELECT 'two', window_start, window_end, gate, SUM(n)
FROM TABLE(SESSION(TABLE entries PARTITION BY (gate, lane), DESCRIPTOR(ts), INTERVAL '6' SECOND))
GROUP BY lane, gate, window_start, window_end;
