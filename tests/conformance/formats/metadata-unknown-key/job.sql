-- An unknown metadata key is refused.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (id INT, f STRING METADATA FROM 'file.nmae') WITH (
  'connector' = 'filesystem', 'path' = 'in', 'format' = 'csv'
);

CREATE TABLE printed (f STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT f FROM t;
