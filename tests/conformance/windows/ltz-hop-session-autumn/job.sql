-- HOP and SESSION over TIMESTAMP_LTZ while the clock changes in autumn.
SET 'table.local-time-zone' = 'Europe/Berlin';

CREATE TABLE beats (
  n INT,
  seconds BIGINT,
  ts AS TO_TIMESTAMP_LTZ(seconds, 0),
  WATERMARK FOR ts AS ts
) WITH (
  'connector' = 'filesystem',
  'path' = 'beats.csv',
  'format' = 'csv'
);

CREATE TABLE printed (
  q STRING,
  s TIMESTAMP(3),
  e TIMESTAMP(3),
  t TIMESTAMP_LTZ(3),
  bits INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'hop', window_start, window_end, window_time, SUM(n)
FROM TABLE(HOP(TABLE beats, DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '2' HOUR))
GROUP BY window_start, window_end, window_time
UNION ALL
SELECT 'ses', window_start, window_end, window_time, SUM(n)
FROM TABLE(SESSION(TABLE beats, DESCRIPTOR(ts), INTERVAL '25' MINUTE))
GROUP BY window_start, window_end, window_time;
