"""A results folder: its record, its files, and the one way to change them."""
