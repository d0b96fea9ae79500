-- Folded stacks, for any view of uncork's. Narrow the WHERE clause to choose hosts, times or labels.
-- A name must not break its line or its stack, so control characters and semicolons are replaced.
SELECT
    arrayStringConcat(
        arrayMap(name -> replaceAll(replaceRegexpAll(name, '[[:cntrl:]]', '?'), ';', ':'),
                 arrayFilter(name -> name != '', arrayConcat([thread], stack))),
        ';') AS folded,
    sum(weight)
FROM samples
WHERE (event LIKE 'cpu-clock%' OR event LIKE 'cycles%' OR event LIKE '%/cycles%')
GROUP BY thread, stack
FORMAT TabSeparatedRaw
