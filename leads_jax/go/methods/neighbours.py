"""The nearest genes vote: a term's score is the weighted share of them that have it."""

from scipy.sparse import csr_array

from leads_jax.go.methods.frequency import fit as fit  # There is nothing to learn here either.
from leads_jax.go.methods.frequency import tie_breaks
from leads_jax.go.methods.interface import Parameters, Request, Scorer
from leads_jax.go.release import Release
from leads_jax.go.similarity import similar_genes
from leads_jax.go.sparse import scale_rows


def scorer(parameters: Parameters, known: Release, request: Request) -> Scorer:
    query, terms, _ = request
    votes = voting_weights(similar_genes(query, known))
    annotations, ties = known.direct[:, terms], tie_breaks(known)[terms]
    return lambda genes: (votes[genes] @ annotations).toarray() + ties


def voting_weights(cosines: csr_array) -> csr_array:
    """Squared cosines, scaled to sum to nearly one; to much less where all are distant."""
    weights = cosines.power(2)
    return scale_rows(weights, 1 / (weights.sum(axis=1) + 0.1))
