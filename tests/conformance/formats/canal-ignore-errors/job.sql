-- Ignored errors drop Canal events that cannot be applied.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'canal-json',
  'canal-json.ignore-parse-errors' = 'true'
);

CREATE TABLE printed (id INT, owner STRING, balance INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM accounts;
