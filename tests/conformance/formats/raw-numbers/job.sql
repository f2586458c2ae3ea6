-- A raw number is the bytes of its line, in the given order.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (n INT) WITH (
  'connector' = 'filesystem', 'path' = 'in.bin', 'format' = 'raw',
  'raw.endianness' = 'little-endian'
);

CREATE TABLE printed (n INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT n FROM t;
