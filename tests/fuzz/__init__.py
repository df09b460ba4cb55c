"""Fuzz targets for every parser. CI gives each a few mutations, and scripts/fuzz many."""
