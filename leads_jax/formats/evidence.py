"""GO's evidence codes, their groups, and their ids in the Evidence and Conclusion Ontology."""

from collections.abc import Iterable

from leads_jax.errors import require

_ECO_NUMBERS = {
    "EXP": [269],
    "IDA": [314],
    "IPI": [353],
    "IMP": [315],
    "IGI": [316],
    "IEP": [270],
    "HTP": [6056],
    "HDA": [7005],
    "HMP": [7001],
    "HGI": [7003],
    "HEP": [7007],
    "IBA": [318],
    "IBD": [319],
    "IKR": [320],
    "IRD": [321],
    "ISS": [250],
    "ISO": [266],
    "ISA": [247],
    "ISM": [255],
    "IGC": [317],
    "RCA": [245],
    "TAS": [304],
    "NAS": [303],
    "IC": [305],
    "ND": [307],
    "IEA": [501, 203, 256, 265, 322, 323, 363, 364, 366, 7322, 7669, 7826],
}
CODE_OF_ECO = {f"ECO:{n:07}": code for code, numbers in _ECO_NUMBERS.items() for n in numbers}

EXPERIMENTAL = ("EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "HTP", "HDA", "HMP", "HGI", "HEP")
GROUPS = {
    "experimental": EXPERIMENTAL,
    "curated": tuple(code for code in _ECO_NUMBERS if code not in ("IEA", "ND")),
    "electronic": ("IEA",),
}


def expand_evidence(names: Iterable[str]) -> tuple[str, ...]:
    """The codes that `names` stand for. Each is a code, an ECO id or one of `GROUPS`."""
    codes: set[str] = set()
    for name in names:
        code = CODE_OF_ECO.get(name.upper(), name.upper())
        require(
            name.lower() in GROUPS or code in _ECO_NUMBERS or code.startswith("ECO:"),
            f"{name!r} is not an evidence code, such as IDA, or one of {', '.join(GROUPS)}",
        )
        codes.update(GROUPS.get(name.lower(), [code]))
    return tuple(sorted(codes))
