-- A changelog cannot be written as CSV.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE plain (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = '${OUT_DIR}/plain', 'format' = 'csv'
);

INSERT INTO plain SELECT * FROM accounts;
