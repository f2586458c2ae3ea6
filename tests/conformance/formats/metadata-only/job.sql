-- A query may read nothing but metadata.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (id INT, v STRING, f STRING METADATA FROM 'file.name') WITH (
  'connector' = 'filesystem', 'path' = 'in', 'format' = 'csv'
);

CREATE TABLE printed (f STRING, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT f, COUNT(*) FROM t GROUP BY f;
