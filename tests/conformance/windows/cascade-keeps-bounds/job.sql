-- The bounds of a first window are ordinary keys to a second.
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
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  inner_start TIMESTAMP(3),
  inner_end TIMESTAMP(3),
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT window_start, window_end, s, e, SUM(bits)
FROM TABLE(TUMBLE(TABLE fine, DESCRIPTOR(rt), INTERVAL '20' SECOND))
GROUP BY s, e, window_start, window_end;
