-- Raw bytes need not be text.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (b BYTES) WITH (
  'connector' = 'filesystem', 'path' = 'in.bin', 'format' = 'raw'
);

CREATE TABLE printed (b BYTES) WITH ('connector' = 'print');

INSERT INTO printed
SELECT b FROM t;
