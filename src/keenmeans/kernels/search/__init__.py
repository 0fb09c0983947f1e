"""Row-by-row search for better optima, on weighted float64 rows in memory."""
