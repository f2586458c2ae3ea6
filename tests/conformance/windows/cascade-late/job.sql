-- Late rows are dropped by the first of cascaded windows. Bounds can be grouped by again.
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

CREATE VIEW fine AS
SELECT window_start AS s, window_end AS e, window_time AS rt, gate, SUM(n) AS bits
FROM TABLE(TUMBLE(TABLE entries, DESCRIPTOR(ts), INTERVAL '5' SECOND))
GROUP BY window_start, window_end, window_time, gate;

CREATE TABLE printed (
  q STRING,
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'hop', window_start, window_end, SUM(bits)
FROM TABLE(HOP(TABLE fine, DESCRIPTOR(rt), INTERVAL '10' SECOND, INTERVAL '20' SECOND))
GROUP BY window_start, window_end
UNION ALL
SELECT 'ses', window_start, window_end, SUM(bits)
FROM TABLE(SESSION(TABLE fine PARTITION BY gate, DESCRIPTOR(rt), INTERVAL '5' SECOND))
GROUP BY gate, window_start, window_end
UNION ALL
SELECT 'max', s, e, MAX(bits) FROM fine GROUP BY s, e;
