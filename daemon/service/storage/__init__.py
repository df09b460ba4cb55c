"""What a daemon keeps on disk: its state folder, its key and its saved games."""
