import pytest

from leads_jax.errors import InputError
from leads_jax.formats.vectors import read_ec_vectors


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "vectors.txt").write_text(text)
        return read_ec_vectors(tmp_path / "vectors.txt")

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "3 2\nEC-2.1.1.1 1 2 \nWATER 0 0 \n1.1.1.1 -0.5 25e-2 \n",
        "2.1.1.1\t1\t2\n1.1.1.1\t-0.5\t0.25\n",
        "ec;d0;d1\n2.1.1.1;1;2\n1.1.1.1;-0,5;0,25\n",
        ",0,1\n2.1.1.1,1,2\n1.1.1.1,-0.5,0.25\n",
        ",d0,EC,name,d1\n0,1,2.1.1.1,a methylase,2\n1,-0.5,1.1.1.1,a dehydrogenase,0.25\n",
    ],
)
def test_word2vec_text_and_tables_agree(read, text):
    ecs, vectors = read(text)
    assert (ecs, vectors.tolist()) == (["1.1.1.1", "2.1.1.1"], [[-0.5, 0.25], [1, 2]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2\n1.1.1.1 1 2\n1.1.1.2 1 2\n", "not 3 × 2"),
        ("1.1.1.1\t1\t2\nEC:1.1.1.1\t1\t2\n", "line 2: 1.1.1.1 appears twice"),
        ("1.1.1.1\t1\t2\n1.1.1.2\tnan\t2\n", "line 2: 1.1.1.2 has the value 'nan'"),
        ("1.1.1.1\t1\t2\n1.1.1.2\t\t2\n", "line 2: 1.1.1.2 has the value ''"),
        ("cat 1 2\ndog 1 2\n", "no row is an EC"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
