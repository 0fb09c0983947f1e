"""Dense rows that are seen a block at a time: in files, or on Dask's workers."""
