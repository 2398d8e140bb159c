"""Made-up GO data: families of genes that share terms, in two releases."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

#: A ranker trained on `write_world` with its defaults. It must always open.
MODEL = Path(__file__).parents[1] / "fixtures" / "go_v1.safetensors"
ASPECTS = ("biological_process", "cellular_component", "molecular_function")
BRANCHES, LEAVES, FAMILIES = 6, 6, 12


class World(NamedTuple):
    ontology: Path
    earlier: Path
    later: Path


def term(aspect, branch=0, leaf=0):
    """A root is (aspect, 0, 0); branches and their leaves count from 1."""
    return f"GO:0000{aspect + 1}{branch}{leaf}"


def stanza(id, *tags, name=None, namespace=ASPECTS[0]):
    lines = ["[Term]", f"id: {id}", f"name: {name or 'term ' + id}", f"namespace: {namespace}"]
    return "\n".join([*lines, *tags, "\n"])


def obo(*stanzas):
    return "format-version: 1.2\ndata-version: releases/2020-01-01\n\n" + "".join(stanzas)


def gaf_row(gene, term, evidence="IDA", qualifier="", date="20190101", **more):
    cells = ["DB", gene, more.get("symbol", gene.upper()), qualifier, term]
    cells += [more.get("reference", "PMID:1"), evidence, more.get("support", ""), "P"]
    cells += [more.get("description", ""), "", "protein", "taxon:4932", date, "DB", "", ""]
    return "\t".join(cells) + "\n"


def _ontology():
    for aspect, namespace in enumerate(ASPECTS):
        yield stanza(term(aspect), name=namespace, namespace=namespace)
        for branch in range(1, BRANCHES + 1):
            above = term(aspect, branch)
            barred = ["subset: gocheck_do_not_annotate"] * (branch == 1)
            name = f"{namespace[:4]} branch{branch}"
            yield stanza(above, f"is_a: {term(aspect)}", *barred, name=name, namespace=namespace)
            for leaf in range(1, LEAVES + 1):
                link = "relationship: part_of" if leaf == 1 else "is_a:"
                tags = [f"{link} {above}", *[f"xref: EC:{branch}.1.1.{leaf}"] * (aspect == 2)]
                id = term(aspect, branch, leaf)
                yield stanza(id, *tags, name=f"{name} leaf{leaf}", namespace=namespace)


def write_world(folder, genes=240, seed=0):
    """Each gene has most of its family's nine terms, and gains more of them later."""
    random = np.random.default_rng(seed)
    leaves = [(b + 1, leaf + 1) for b in range(BRANCHES) for leaf in range(LEAVES)]
    families = [
        [term(a, *leaves[i]) for a in range(3) for i in random.choice(len(leaves), 3, False)]
        for _ in range(FAMILIES)
    ]
    earlier, added = [], []
    for number in range(genes):
        gene, family = f"g{number:03}", number % FAMILIES
        names = {"symbol": f"FAM{family}-{number}", "description": f"kind{family} protein"}
        for id in families[family]:
            evidence, draw = random.choice(["IDA", "IMP", "IEA", "IBA"]), random.random()
            day = f"{random.integers(2005, 2020)}0{random.integers(1, 10)}15"
            source = {"reference": f"PMID:{random.integers(200)}"}
            source["support"] = f"InterPro:{random.integers(5)}" * (evidence == "IEA")
            if draw < 0.7:
                earlier.append(gaf_row(gene, id, evidence, date=day, **names, **source))
            elif draw < 0.85:
                added.append(gaf_row(gene, id, evidence, "enables", "20210101", **names, **source))
            elif draw > 0.98:
                earlier.append(gaf_row(gene, id[:-1] + "0", "IMP", "NOT", day, **names))
    world = World(*(Path(folder, name) for name in ("go.obo", "earlier.gaf", "later.gaf")))
    world.ontology.write_text(obo(*_ontology()))
    world.earlier.write_text("!gaf-version: 2.1\n" + "".join(earlier))
    world.later.write_text("!gaf-version: 2.2\n" + "".join(earlier + added))
    return world
