"""Bytes to plain tables and back. Nothing here imports JAX."""
