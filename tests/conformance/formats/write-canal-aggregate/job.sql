-- An updating aggregate that is written as Canal events reads back as its result.
SET 'table.local-time-zone' = 'UTC';
SET 'table.dml-sync' = 'true';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE saved (owner STRING, total INT) WITH (
  'connector' = 'filesystem', 'path' = '${OUT_DIR}/saved', 'format' = 'canal-json'
);

INSERT INTO saved SELECT owner, SUM(balance) FROM accounts GROUP BY owner;

CREATE TABLE printed (owner STRING, total INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM saved;
