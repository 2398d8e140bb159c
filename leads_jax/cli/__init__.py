"""Flags, progress and messages."""
