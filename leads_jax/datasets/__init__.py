"""Embedded and downloadable data."""
