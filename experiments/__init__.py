"""The papers' experiments and further studies, one command each."""
