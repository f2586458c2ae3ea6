-- A NULL among rows that are unnested.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE printed (a INT, b STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM UNNEST(ARRAY[ROW(1, 'x'), CAST(NULL AS ROW<a INT, b STRING>), ROW(2, 'y')]);
