-- The primary key of a changelog is the key of its updates.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE printed (id INT, twice INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, balance * 2 FROM accounts;
