-- Grouping by both bounds and selecting one, or none; a key that WHERE makes constant.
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
  e TIMESTAMP(3),
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'end', window_end, SUM(n) FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND)) WHERE gate = 'a' GROUP BY window_start, window_end, gate
UNION ALL
SELECT 'ses', window_end, SUM(n) FROM TABLE(SESSION(TABLE entries PARTITION BY gate, DESCRIPTOR(ts), INTERVAL '4' SECOND)) WHERE gate = 'a' GROUP BY window_start, window_end, gate
UNION ALL
SELECT 'nil', CAST(NULL AS TIMESTAMP(3)), SUM(n) FROM TABLE(CUMULATE(TABLE entries, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)) GROUP BY window_start, window_end;
