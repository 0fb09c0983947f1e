"""The cheapest assignment within size limits, as a transport problem with a price per centre."""
