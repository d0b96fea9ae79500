-- Fixed work for sqlite3, in memory: inserts, an index, a join, grouping and sorting.
-- The number of rows is the parameter @rows.
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER, note TEXT);
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < @rows)
INSERT INTO orders SELECT n, 'customer ' || (n * 7919 % 5000), n * 31 % 1000, printf('%08x', n * 2654435761)
FROM numbers;
CREATE INDEX by_customer ON orders (customer);
SELECT count(*), sum(length(notes))
FROM (SELECT group_concat(upper(note)) AS notes FROM orders GROUP BY customer);
SELECT count(*) FROM orders AS a JOIN orders AS b ON b.id = a.amount + 1 WHERE replace(a.note, 'a', 'b') < b.note;
SELECT max(note) FROM (SELECT note FROM orders ORDER BY substr(note, 3) || customer LIMIT 100000);
