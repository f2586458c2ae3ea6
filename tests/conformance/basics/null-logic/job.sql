-- Conditions that a simplifier could get wrong where values are NULL.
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
  id INT,
  c1 BOOLEAN,
  c2 BOOLEAN,
  c3 BOOLEAN,
  c4 BOOLEAN,
  c5 BOOLEAN,
  c6 BOOLEAN,
  c7 BOOLEAN,
  c8 BOOLEAN,
  c9 BOOLEAN,
  c10 BOOLEAN,
  c11 BOOLEAN,
  c12 BOOLEAN,
  c13 BOOLEAN,
  c14 BOOLEAN,
  c15 BOOLEAN,
  c16 BOOLEAN
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id,
  a = a,
  a > 3 OR NOT a > 3,
  a > 3 AND NOT a > 3,
  a = 3 AND a = 7,
  a IN (3, 7) AND a IN (9, 10),
  a NOT IN (3, 7, 9, 10) OR a NOT IN (1, 2, 4, 5),
  a IN (3, 7, 9, CAST(NULL AS INT)),
  a NOT IN (3, 7, 9, 10, CAST(NULL AS INT)),
  a IN (3, 7, 9, 10) AND a NOT IN (3, 7, 9, 10, 12),
  CASE WHEN a > 5 THEN TRUE ELSE FALSE END,
  CASE WHEN a > 5 THEN FALSE WHEN b > 2 THEN TRUE END,
  (a > 5) = TRUE,
  a >= 7 AND a <= 7,
  a = 3 AND a <> 7,
  a > 5 OR (a > 5 AND b > 1),
  CASE WHEN b = 0 THEN FALSE ELSE a / b > 1 END
FROM sales;
