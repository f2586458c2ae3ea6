-- INSERT cuts and pads to the lengths of the sink, unless the type of the query fits already.
SET 'table.local-time-zone' = 'UTC';
SET 'table.dml-sync' = 'true';

CREATE TABLE sales (
  id INT,
  region STRING,
  item VARCHAR(2),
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
  q INT,
  brief VARCHAR(2),
  fixed CHAR(4),
  list ARRAY<VARCHAR(2)>,
  code VARBINARY(2)
) WITH (
  'connector' = 'print'
);

INSERT INTO printed SELECT 1, region, 'ab', ARRAY[region], ENCODE(region, 'UTF-8') FROM sales WHERE id = 1;

INSERT INTO printed SELECT 2, item, 'abcd', ARRAY[item], x'01' FROM sales WHERE id = 1;

INSERT INTO printed SELECT CAST(3 AS TINYINT), item, 'ab', ARRAY[item], x'01' FROM sales WHERE id = 1;

INSERT INTO printed VALUES (4, 'abc', 'ab', ARRAY['abc'], x'010203');

INSERT INTO printed (q, brief) SELECT 5, region FROM sales WHERE id = 1;
