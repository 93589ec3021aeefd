"""The world outside: downloads, checkpoints, tables and the terminal."""
