"""Seeding and Lloyd's algorithm, written once for every kind of `Points`."""
