-- Window results go to a sink whose key is not the window: the last window wins.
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
  gate STRING,
  e TIMESTAMP(3),
  bits INT,
  PRIMARY KEY (gate) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT gate, window_end, SUM(n)
FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND))
WHERE gate IS NOT NULL
GROUP BY gate, window_start, window_end;
