"""The commands and experiments, as arguments of `python -m`. `{}` is the folder of inputs."""

from experiments import STUDIES

_TABLES = "--ec {}/ec.tsv --labels {}/labels.tsv"
_DEFINED = _TABLES + " --definitions {}/map.tsv"
_RELEASE = "--ontology {}/go.obo --annotations {}/earlier.gaf"
_PAIR = "--pair {}/go.obo {}/earlier.gaf {}/later.gaf"
_FLAGS = {"embeddings": "--embeddings {}/vectors.txt", "ensemble_size": "--members 1 3 10"}

_JOBS = {
    "--help": "",
    "pathways train": _DEFINED + " --out {}/pathways.model",
    "pathways train --preset paper": _TABLES + " --out {fresh}",
    "pathways select": _TABLES,
    "pathways predict": "{}/ec.tsv --model {}/pathways.model --out {}/calls.tsv",
    "pathways evaluate": "--truth {}/labels.tsv --calls {}/calls.tsv",
    "info": "{}/pathways.model",
    "go train": _RELEASE + " --out {}/go.model",
    "go train --method transe": _RELEASE + " --out {fresh}",
    "go predict": "--model {}/go.model",
    "go evaluate": "--model {}/go.model --later {}/later.gaf",
    "kg train": "--train {}/train.tsv --epochs 5 --out {}/kg.model",
    "kg evaluate": "--model {}/kg.model --test {}/test.tsv",
    "kg predict": "--model {}/kg.model --query e0 r0 ?",
}
_EXPERIMENTS = {
    "pathway": _TABLES,
    "go": _PAIR + " --quick",
    "go_methods": _PAIR + " --method ranker ease",
    **{name: f"{_DEFINED} {_FLAGS.get(name, '')} --seeds 1 --out {{fresh}}" for name in STUDIES},
}
COMMANDS = {name: f"leads_jax {name} {flags}" for name, flags in _JOBS.items()} | {
    f"experiments.{name}": f"experiments.{name} {flags}" for name, flags in _EXPERIMENTS.items()
}
#: The command that writes each file which other jobs read.
MAKERS = {
    "pathways.model": "pathways train",
    "calls.tsv": "pathways predict",
    "go.model": "go train",
    "kg.model": "kg train",
}
