-- Top-N of session results.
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

CREATE VIEW sessions AS
SELECT window_start, window_end, gate, SUM(n) AS bits
FROM TABLE(SESSION(TABLE entries PARTITION BY gate, DESCRIPTOR(ts), INTERVAL '4' SECOND))
GROUP BY gate, window_start, window_end;

CREATE TABLE printed (
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  gate STRING,
  bits INT,
  rn BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, window_end, gate, bits, rn FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY bits DESC) AS rn
  FROM sessions)
WHERE rn <= 2;
