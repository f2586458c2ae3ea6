-- The key of GROUP BY is widened for a keyed sink, and HAVING removes rows.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE sales (
  id INT,
  region STRING,
  item STRING,
  a INT,
  b INT,
  price DECIMAL(6, 2),
  weight DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/sales.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  k BIGINT,
  c BIGINT,
  PRIMARY KEY (k) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT b, COUNT(*) FROM sales WHERE b IS NOT NULL GROUP BY b HAVING COUNT(*) < 2;
