-- Canal events are written with one row each.
SET 'table.local-time-zone' = 'UTC';
SET 'table.dml-sync' = 'true';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE saved (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = '${OUT_DIR}/saved', 'format' = 'canal-json'
);

INSERT INTO saved SELECT * FROM accounts;

CREATE TABLE lines (line STRING) WITH (
  'connector' = 'filesystem', 'path' = '${OUT_DIR}/saved', 'format' = 'raw'
);

CREATE TABLE printed (line STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT line FROM lines;
