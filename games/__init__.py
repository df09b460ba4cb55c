"""The games: their rules, notation and computer players."""
