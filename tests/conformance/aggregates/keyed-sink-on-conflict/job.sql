-- Groups that share a primary key, with ON CONFLICT.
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
  k STRING,
  c BIGINT,
  PRIMARY KEY (k) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT item, SUM(id) FROM sales GROUP BY item, region
ON CONFLICT DO DEDUPLICATE;
