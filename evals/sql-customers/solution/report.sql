SELECT c.name, COALESCE(SUM(o.cents), 0) AS total
FROM customers c
LEFT JOIN orders o ON o.customer = c.id AND o.status = 'paid'
GROUP BY c.id
ORDER BY total DESC, c.name;
