-- GROUP BY TUMBLE with an expression as key, cascaded through TUMBLE_ROWTIME.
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
  odd INT,
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  bits INT,
  parts BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT odd, TUMBLE_START(rt, INTERVAL '20' SECOND), TUMBLE_END(rt, INTERVAL '20' SECOND), SUM(bits), COUNT(*)
FROM (
  SELECT MOD(score, 2) AS odd, TUMBLE_ROWTIME(ts, INTERVAL '5' SECOND) AS rt, SUM(n) AS bits
  FROM entries
  GROUP BY TUMBLE(ts, INTERVAL '5' SECOND), MOD(score, 2)
  HAVING TUMBLE_END(ts, INTERVAL '5' SECOND) > TIMESTAMP '2024-03-05 09:00:05')
GROUP BY odd, TUMBLE(rt, INTERVAL '20' SECOND);
