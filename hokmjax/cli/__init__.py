"""The command line. It holds no rule of the game."""
