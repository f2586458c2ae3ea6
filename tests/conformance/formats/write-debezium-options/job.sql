-- The Debezium writer leaves out NULLs and writes plain decimals on request.
SET 'table.local-time-zone' = 'UTC';
SET 'table.dml-sync' = 'true';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE saved (id INT, balance DECIMAL(8, 2)) WITH (
  'connector' = 'filesystem', 'path' = '${OUT_DIR}/saved', 'format' = 'debezium-json',
  'debezium-json.encode.ignore-null-fields' = 'true',
  'debezium-json.encode.decimal-as-plain-number' = 'true'
);

INSERT INTO saved SELECT id, balance FROM accounts;

CREATE TABLE lines (line STRING) WITH (
  'connector' = 'filesystem', 'path' = '${OUT_DIR}/saved', 'format' = 'raw'
);

CREATE TABLE printed (line STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT line FROM lines;
