"""Where the rows live. The algorithms reach them only through `protocol`."""
