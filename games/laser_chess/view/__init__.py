"""Laser Chess on the screen."""

from teled.games.laser_chess.view.controls import LaserChessView

__all__ = ["LaserChessView"]
