-- With ON CONFLICT, a key falls back to its earlier row when the later one is retracted.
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
  c BIGINT,
  item STRING,
  low DECIMAL(6, 2),
  PRIMARY KEY (c) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT COUNT(*), item, MIN(price) FROM sales WHERE id < 7 GROUP BY item
ON CONFLICT DO DEDUPLICATE;
