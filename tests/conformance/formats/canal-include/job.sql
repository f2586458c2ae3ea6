-- Events of other databases and tables are passed over before their values are read.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'canal-json',
  'canal-json.database.include' = 'shop[0-9]*',
  'canal-json.table.include' = 'acc.*'
);

CREATE TABLE printed (id INT, owner STRING, balance INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM accounts;
