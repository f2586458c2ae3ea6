-- Sessions that are grouped by other keys than their partition.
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
  k STRING,
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'more', window_start, window_end, gate || CAST(lane AS STRING), SUM(n)
FROM TABLE(SESSION(TABLE entries PARTITION BY gate, DESCRIPTOR(ts), INTERVAL '4' SECOND))
GROUP BY gate, lane, window_start, window_end
UNION ALL
SELECT 'less', window_start, window_end, CAST(NULL AS STRING), SUM(n)
FROM TABLE(SESSION(TABLE entries PARTITION BY gate, DESCRIPTOR(ts), INTERVAL '4' SECOND))
GROUP BY window_start, window_end
UNION ALL
SELECT 'none', window_start, window_end, gate, SUM(n)
FROM TABLE(SESSION(TABLE entries, DESCRIPTOR(ts), INTERVAL '3' SECOND))
GROUP BY gate, window_start, window_end;
