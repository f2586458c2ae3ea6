-- Variance and LISTAGG of rows out of order, where panes or sessions are merged.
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
  spread DOUBLE,
  list STRING
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'hop', window_start, window_end, VAR_POP(CAST(score AS DOUBLE)), ''
FROM TABLE(HOP(TABLE entries, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '15' SECOND))
GROUP BY window_start, window_end
UNION ALL
SELECT 'cum', window_start, window_end, VAR_POP(CAST(score AS DOUBLE)), ''
FROM TABLE(CUMULATE(TABLE entries, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '20' SECOND))
GROUP BY window_start, window_end
UNION ALL
SELECT 'ses', window_start, window_end, VAR_POP(CAST(score AS DOUBLE)), LISTAGG(CAST(n AS STRING), '|')
FROM TABLE(SESSION(TABLE entries, DESCRIPTOR(ts), INTERVAL '2' SECOND))
GROUP BY window_start, window_end;
