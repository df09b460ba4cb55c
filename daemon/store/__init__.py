"""All that a station keeps, in one SQLite file. Each method raises StorageFailed."""
