"""The parts of all.py, by subject."""
