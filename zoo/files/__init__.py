"""Downloading, reading and writing files safely."""
