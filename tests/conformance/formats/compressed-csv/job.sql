-- A folder may mix plain and gzip files.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (id INT, v STRING) WITH (
  'connector' = 'filesystem', 'path' = 'in', 'format' = 'csv'
);

CREATE TABLE printed (id INT, v STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM t;
