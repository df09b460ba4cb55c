"""The terminal client, `teled play`."""
