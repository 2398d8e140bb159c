"""The papers' experiments and further studies, one command each."""

#: The pathway studies, which share the flags of `study.main`.
STUDIES = (
    *("selection", "sensitivity", "ensemble_size", "penalty", "noise", "votes", "distribution"),
    *("embeddings", "curated", "communities"),
)
