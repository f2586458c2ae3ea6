-- Metadata columns stand anywhere, are cast, and feed computed columns.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (`file.name` STRING METADATA, id INT, size INT METADATA FROM 'file.size' VIRTUAL,
  v STRING, `day` STRING, path STRING METADATA FROM 'file.path',
  changed TIMESTAMP_LTZ(3) METADATA FROM 'file.modification-time', shout AS UPPER(`file.name`)) PARTITIONED BY (`day`) WITH (
  'connector' = 'filesystem', 'path' = 'in', 'format' = 'csv'
);

CREATE TABLE printed (f STRING, id INT, size INT, d STRING, p BOOLEAN, m BOOLEAN, shout STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT `file.name`, id, size, `day`, path LIKE '/%/in/day=%.csv', changed > TO_TIMESTAMP_LTZ(0, 3), shout FROM t;
