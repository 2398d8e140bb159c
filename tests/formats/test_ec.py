import pytest
from hypothesis import given
from hypothesis import strategies as st

from leads_jax.formats.ec import find_ecs, is_enzyme, parse_ec, parse_enzyme

NUMBERS = st.tuples(st.integers(1, 7), st.integers(1, 99), st.integers(1, 99), st.integers(1, 999))
PREFIXES = st.sampled_from(["EC:", "ec:", "EC-", "EC ", "EC", "EC: ", "E.C. "])


@given(NUMBERS, st.integers(1, 4), PREFIXES | st.just(""), st.booleans())
def test_every_spelling_gives_one_form(parts, known, prefix, dashes):
    full = [*map(str, parts[:known]), *"-" * (4 - known)]
    assert parse_ec(prefix + ".".join(full if dashes else full[:known])) == ".".join(full)


@given(st.lists(NUMBERS, min_size=1), PREFIXES, st.sampled_from([" ", ",", ", ", ";", "/"]))
def test_lists_in_free_text(numbers, prefix, joint):
    ecs = [".".join(map(str, parts)) for parts in numbers]
    text = f"subunit 2 [{prefix}{joint.join(ecs)}], by version 2.6.3.1"
    assert find_ecs(text) == list(dict.fromkeys(ecs))


@given(st.text("0123456789.-EC:nM ", max_size=12))
def test_parsing_is_idempotent(text):
    ec = parse_ec(text)
    assert ec is None or parse_ec(ec) == ec


@pytest.mark.parametrize("ec", ["1.14.11.n2", "1.13.11.M6", "1.4.1.f", "7.1.1.9", "1.1.1.10"])
def test_valid_numbers_in_either_case(ec):
    assert parse_ec(ec.lower()) == parse_ec(ec.upper()) == ec
    assert find_ecs(f"a name (EC {ec}).") == [ec]


@pytest.mark.parametrize(
    "text", ["", "-", "8.1.1.1", "1.2.0", "1.11.2021", "1.-.1.1", "1.1.1.1.1", "v1.2.3", "1..1"]
)
def test_what_is_no_number(text):
    assert parse_ec(text) is None


@pytest.mark.parametrize("text", ["spec 1.2.3.4", "EC2 domain", "Prodigal 2.6.3", "EC 1.1.1.1.5"])
def test_free_text_needs_a_marker_and_a_number(text):
    assert find_ecs(text) == []


def test_labels_of_tables():
    assert parse_enzyme("1.1.1.1: Alcohol dehydrogenase|g__A.s__B") == "1.1.1.1"
    assert parse_enzyme("EC: 2.7.1.- kinases") == "2.7.1.-"
    assert parse_enzyme("1.7.7.2-RXN") == "1.7.7.2-RXN"
    assert parse_enzyme("RXN-8: (expasy) a name") == "RXN-8"
    assert parse_enzyme("UNGROUPED|unclassified") is None


def test_a_million_digits_are_no_enzyme():
    # With a pattern that backtracks, this takes hours.
    assert not is_enzyme("9" * 10**6 + "//")
