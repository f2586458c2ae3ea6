-- LIKE can leave out metadata columns, and INSERT passes over virtual ones.
SET 'table.local-time-zone' = 'UTC';
SET 'table.dml-sync' = 'true';

CREATE TABLE t (id INT, f STRING METADATA FROM 'file.name' VIRTUAL, v STRING) WITH (
  'connector' = 'filesystem', 'path' = '${OUT_DIR}/t', 'format' = 'csv'
);

INSERT INTO t VALUES (1, 'a');

CREATE TABLE u LIKE t (EXCLUDING METADATA);

CREATE TABLE printed (id INT, v STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM u;
