"""Compiled loops over a block of rows."""
