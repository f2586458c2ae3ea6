-- Random fields of datagen keep within their options.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE gen (
  id INT,
  level TINYINT,
  code STRING,
  blank INT,
  twice AS id * 2
) WITH (
  'connector' = 'datagen',
  'number-of-rows' = '40',
  'fields.id.kind' = 'sequence',
  'fields.id.start' = '-3',
  'fields.id.end' = '36',
  'fields.level.min' = '7',
  'fields.level.max' = '7',
  'fields.code.length' = '6',
  'fields.blank.null-rate' = '1'
);

CREATE TABLE printed (
  level TINYINT,
  len INT,
  c BIGINT,
  blanks BIGINT,
  total INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT level, CHAR_LENGTH(code), COUNT(*), COUNT(blank), SUM(twice)
FROM gen
GROUP BY level, CHAR_LENGTH(code);
