-- A metadata column that is not VIRTUAL cannot be written.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (id INT, f STRING METADATA FROM 'file.name') WITH (
  'connector' = 'filesystem', 'path' = '${OUT_DIR}/t', 'format' = 'csv'
);

INSERT INTO t VALUES (1, 'a');
