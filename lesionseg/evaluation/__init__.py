"""Scoring masks against reference masks."""
