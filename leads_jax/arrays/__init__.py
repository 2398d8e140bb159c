"""Array helpers that both methods share."""
