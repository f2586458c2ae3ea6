-- Options of the watermark, as a hint.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE clicks (
  usr STRING,
  page STRING,
  ms INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/clicks.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE TABLE printed (
  usr STRING,
  n BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT usr, COUNT(*) FROM clicks /*+ OPTIONS('scan.watermark.idle-timeout' = '1min', 'scan.watermark.alignment.group' = 'g', 'scan.watermark.alignment.max-drift' = '1min') */
GROUP BY usr, TUMBLE(ts, INTERVAL '1' MINUTE);
