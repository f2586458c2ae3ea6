-- The text of each type in CSV with other special characters, read back as raw lines.
SET 'table.local-time-zone' = 'GMT+02:00';
SET 'table.dml-sync' = 'true';
CREATE TABLE s (id INT, s STRING, d DOUBLE, f FLOAT, m DECIMAL(20,8), t TIME(3), t0 TIME(0),
  dt DATE, ts TIMESTAMP(3), t9 TIMESTAMP(9), l TIMESTAMP_LTZ(3), b BYTES, a ARRAY<STRING>, r ROW<x INT, y STRING>, o BOOLEAN) WITH (
  'connector'='filesystem','path'='${OUT_DIR}/s','format'='csv',
  'csv.field-delimiter'='|',
  'csv.escape-character'='\',
  'csv.null-literal'='n a',
  'csv.write-bigdecimal-in-scientific-notation'='false',
  'csv.quote-character'='''',
  'csv.array-element-delimiter'=':');
CREATE TABLE w (line STRING) WITH (
  'connector'='filesystem','path'='${OUT_DIR}/s','format'='raw');
CREATE TABLE p (line STRING) WITH (
  'connector'='print');
INSERT INTO s SELECT id, s,
  CAST(d AS DOUBLE),
  CAST(d AS FLOAT),
  CAST(m AS DECIMAL(20,8)),
  CAST(CAST(ts AS TIMESTAMP(3)) AS TIME(3)),
  CAST(CAST(ts AS TIMESTAMP(3)) AS TIME(0)),
  CAST(CAST(ts AS TIMESTAMP(3)) AS DATE),
  CAST(ts AS TIMESTAMP(3)),
  CAST(ts AS TIMESTAMP(9)),
  CAST(CAST(ts AS TIMESTAMP(3)) AS TIMESTAMP_LTZ(3)),
  CAST(s AS BYTES), ARRAY[s,'k'], ROW(id,s), id>2
FROM (VALUES
  (1,'a b','1e10','100','2024-01-02 03:04:05.120'),
  (2,'','1e-5','0','2024-01-02 03:04:00'),
  (3,'a-b.c/d\e','3','0.00000012','2024-01-02 00:00:00.000000100'),
  (4,'é;x''y"','-0.5','-1200.50','1971-01-02 03:04:05.1'),
  (5,CAST(NULL AS STRING),CAST(NULL AS STRING),CAST(NULL AS STRING),CAST(NULL AS STRING)),
  (6,'abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz','1.5','1','2024-01-02 03:04:05'),
  (7,'a'||CHR(9)||CHR(1)||CHR(127)||CHR(12)||'😀','0.1','10','2024-01-02 03:04:05'),
  (8,'#a|b','100','1','2024-01-02 03:04:05'),
  (9,'a+b','100','1','2024-01-02 03:04:05')) v(id,s,d,m,ts);
INSERT INTO p SELECT * FROM w;
