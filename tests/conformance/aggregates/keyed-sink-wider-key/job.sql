-- A primary key that has a changing column besides the key of GROUP BY.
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
  PRIMARY KEY (k, c) NOT ENFORCED
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT item, COUNT(*) FROM sales GROUP BY item;
