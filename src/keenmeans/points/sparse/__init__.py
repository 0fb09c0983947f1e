"""`Points` for a CSR matrix, which is never made dense."""
