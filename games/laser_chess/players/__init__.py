"""The computer players of Laser Chess."""
