-- The raw format decodes the charset that it is given.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (line STRING) WITH (
  'connector' = 'filesystem', 'path' = 'in.txt', 'format' = 'raw',
  'raw.charset' = 'ISO-8859-1'
);

CREATE TABLE printed (n INT, same BOOLEAN) WITH ('connector' = 'print');

INSERT INTO printed
SELECT CHAR_LENGTH(line), line = 'café' FROM t;
