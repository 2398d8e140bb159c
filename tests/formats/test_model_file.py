import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from leads_jax.errors import InputError
from leads_jax.formats import model_file
from leads_jax.formats.model_file import load_model, save_model
from leads_jax.formats.text import read_text

ARRAYS = hnp.arrays(
    st.sampled_from(["float32", "float16", "int32", "int64", "uint8", "bool"]),
    hnp.array_shapes(min_dims=0, min_side=0),
)
JSON = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model"
    save_model(path, "go", {"w": np.arange(6, dtype="float32").reshape(2, 3)}, {"n": np.int64(3)})
    return path


@given(st.dictionaries(st.text("abé/", min_size=1), ARRAYS, max_size=4), JSON)
def test_round_trip_of_transposed_arrays_with_the_same_bytes(tmp_path_factory, arrays, value):
    first, second = (tmp_path_factory.mktemp("model") / name for name in "ab")
    arrays = {name: array.T for name, array in arrays.items()}
    save_model(first, "kg", arrays, {"value": value})
    loaded = load_model(first, "kg")
    assert (loaded.kind, loaded.meta, loaded.version) == ("kg", {"value": value}, 1)
    assert loaded.arrays.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded.arrays[name], array, strict=True)
    save_model(second, "kg", dict(reversed(loaded.arrays.items())), loaded.meta)
    assert first.read_bytes() == second.read_bytes()


def test_every_changed_or_lost_byte_is_caught(model, file):
    content = model.read_bytes()
    for position, byte in enumerate(content):
        changed = content[:position] + bytes([byte ^ 1]) + content[position + 1 :]
        for damaged in (changed, content[:position]):
            with pytest.raises(InputError):
                load_model(file(damaged))


def test_wrong_kinds_are_named(model, file):
    with pytest.raises(InputError, match="this is a GO model, not a pathway model"):
        load_model(model, "pathways")
    with pytest.raises(InputError, match="this is a model file, not text"):
        read_text(model)
    with pytest.raises(InputError, match="this is an OBO ontology, not a model"):
        load_model(file("format-version: 1.2\n"))
    with pytest.raises(InputError, match="not a leads-jax model"):
        load_model(file(safetensors.numpy.save({"w": np.ones(1)})))


def test_a_newer_format_asks_for_a_newer_release(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "VERSION", 2)
        save_model(model, "go", {}, {})
    with pytest.raises(InputError, match="version 2 needs a newer"):
        load_model(model)


def test_a_huge_model_is_refused_unread(model):
    with model.open("r+b") as sparse:
        sparse.truncate(model_file.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 8 GB"):
        load_model(model)
    model.unlink()
