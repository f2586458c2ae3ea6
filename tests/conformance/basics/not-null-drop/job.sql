-- A sink drops the rows that break NOT NULL, if told to.
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.sink.not-null-enforcer' = 'DROP';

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
  region STRING NOT NULL,
  a BIGINT NOT NULL,
  price DECIMAL(6, 2)
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT id, region, a / NULLIF(b, 0), price FROM sales;
