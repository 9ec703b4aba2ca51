import pytest

from biaslearn.data.reading import ReadOptions, read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it."""

    def read(content, **options):
        path = tmp_path / "t.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(**options))

    return read


@pytest.fixture
def column(read):
    """A table whose column x has these cells."""

    def column(*cells, delimiter="\t", **options):
        rows = [f'{row}{delimiter}"{cell}"' for row, cell in enumerate(cells)]
        return read("\n".join([f"row{delimiter}x", *rows]), **options)

    return column
