"""The `teled` command."""
