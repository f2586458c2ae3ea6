-- The key of GROUP BY reaches a keyed sink through a cast.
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
SELECT CAST(b AS STRING), COUNT(*) FROM sales WHERE b IS NOT NULL GROUP BY b;
