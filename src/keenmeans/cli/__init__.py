"""The `keenmeans` command."""
