SELECT c.name, SUM(o.cents) AS total
FROM customers c
LEFT JOIN orders o ON o.customer = c.id
LEFT JOIN parcels p ON p.order_id = o.id
WHERE o.status = 'paid'
GROUP BY c.name
ORDER BY total DESC;
