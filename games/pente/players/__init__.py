"""The computer players of Pente."""
