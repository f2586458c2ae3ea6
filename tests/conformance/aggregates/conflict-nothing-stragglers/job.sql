-- DO NOTHING forgets the rows that lost.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE stragglers (
  gate STRING,
  n INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/stragglers.csv',
  'format' = 'csv'
);

CREATE TABLE printed (
  c BIGINT,
  k INT,
  PRIMARY KEY (c) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT COUNT(*), MOD(n * n, 13) FROM stragglers GROUP BY MOD(n * n, 13)
ON CONFLICT DO NOTHING;
