"""From a table to explained segments: reading, preparing, profiling, and the model file."""
