"""`Points` for a matrix in memory."""
