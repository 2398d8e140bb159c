"""The main branches of the tree of life, by NCBI id, for MetaCyc's taxonomic ranges."""

from collections.abc import Sequence

import numpy as np

_BACTERIA, _ARCHAEA, _EUKARYOTES = (131567, 2), (131567, 2157), (131567, 2759)
_PROTEOBACTERIA = (*_BACTERIA, 1224)
_ACTINOBACTERIA = (*_BACTERIA, 201174, 1760)
_FUNGI, _ANIMALS = (*_EUKARYOTES, 33154, 4751), (*_EUKARYOTES, 33154, 33208)
_SEED_PLANTS = (*_EUKARYOTES, 33090, 3193, 58023, 78536, 58024)
_DICOTS = (*_SEED_PLANTS, 3398, 91827)

LINEAGES = {
    "enterobacteria": (*_PROTEOBACTERIA, 1236, 91347, 543),
    "pseudomonads": (*_PROTEOBACTERIA, 1236, 286),
    "alphaproteobacteria": (*_PROTEOBACTERIA, 28211, 356),
    "betaproteobacteria": (*_PROTEOBACTERIA, 28216),
    "mycobacteria": (*_ACTINOBACTERIA, 85007, 1762),
    "streptomycetes": (*_ACTINOBACTERIA, 85011, 2062, 1883),
    "cyanobacteria": (*_BACTERIA, 1117),
    "lactobacilli": (*_BACTERIA, 1239, 186826),
    "clostridia": (*_BACTERIA, 1239, 186801),
    "bacteroidetes": (*_BACTERIA, 976),
    "other bacteria": _BACTERIA,
    "methanogens": (*_ARCHAEA, 28890, 183925, 183939, 183988, 224756),
    "haloarchaea": (*_ARCHAEA, 28890, 183963),
    "crenarchaea": (*_ARCHAEA, 28889, 183924),
    "yeasts": (*_FUNGI, 4890),
    "moulds": (*_FUNGI, 4890, 1131492),
    "basidiomycetes": (*_FUNGI, 5204),
    "mammals": (*_ANIMALS, 7742, 40674),
    "insects": (*_ANIMALS, 6656, 50557),
    "nematodes": (*_ANIMALS, 6231),
    "green algae": (*_EUKARYOTES, 33090, 3041),
    "conifers": (*_SEED_PLANTS, 3313),
    "grasses": (*_SEED_PLANTS, 3398, 4479),
    "crucifers": (*_DICOTS, 3699, 3700),
    "legumes": (*_DICOTS, 3803),
    "nightshades": (*_DICOTS, 71274, 4070),
    "red algae": (*_EUKARYOTES, 2763),
    "euglenozoa": (*_EUKARYOTES, 33682),
    "apicomplexa": (*_EUKARYOTES, 33630, 5794),
    "diatoms": (*_EUKARYOTES, 33634, 2836),
}


def in_range(taxa: Sequence[Sequence[int]]) -> np.ndarray:
    """For each lineage and pathway, whether the pathway is expected there. No range means all."""
    lineages = [set(lineage) for lineage in LINEAGES.values()]
    return np.array([[not own or not ids.isdisjoint(own) for own in taxa] for ids in lineages])
