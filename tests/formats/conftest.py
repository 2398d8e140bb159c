import pytest


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a new file. In text, `→` stands for a tab."""

    def write(content, name="input.tsv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content.replace("→", "\t").encode() if isinstance(content, str) else content
        )
        return path

    return write


@pytest.fixture
def counts():
    """A count table as a dict of dicts, without its zeros."""

    def convert(table):
        assert table.values.dtype == "float32"
        return {
            sample: {name: n for name, n in zip(table.columns, row, strict=True) if n}
            for sample, row in zip(table.samples, table.values.toarray().tolist(), strict=True)
        }

    return convert
