"""Files in, clusters out: reading a table, preparing its columns, and writing the labels."""
