"""Dense rows under another rule than "the nearest centre": size limits, or trimming."""
