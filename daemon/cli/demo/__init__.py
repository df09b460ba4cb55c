"""What `teled demo` runs."""
