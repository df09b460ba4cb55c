"""What a line that takes calls from strangers needs: limits, a log of calls and a bot."""
