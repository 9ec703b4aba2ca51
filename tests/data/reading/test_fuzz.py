"""Any bytes give a table or a clear error."""

import contextlib
import random
from pathlib import Path

import pandas as pd
import pytest

from biaslearn.errors import InputError

FILES = Path(__file__).parents[1] / "faults"
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'%,-./:;?\\{|}#$(e0\xff\xed"),
    *(
        b"\n\n",
        b"\xef\xbb\xbf",
        b"NA",
        b"1e999",
        b"99999",
        b"@data\n",
        b"Total",
        b"sep=",
        b"date y",
    ),
    *(b" 25:00", b" days ", b"0000-00-00", b"+99:99", "٣€".encode()),
]
SAMPLES = {
    "semicolons": (FILES / "utf8_test.csv").read_bytes()[:330],
    "units": (FILES / "units_row.csv").read_bytes()[:200],
    "totals": (FILES / "subtotals.csv").read_bytes(),
    "times": b'a,b\n"1 Jan 2024 6:30 pm",18:30\n2024-01-31T00:00Z,"1 day, 2:00:00"\n',
    "tiny": b"a\n1",
    "arff": b"@relation r\n@attribute a {u,v}\n@attribute b real\n@attribute c date 'yyyy-MM'\n"
    b"@data\nu,1,2024-01\n{0 v,1 2}\n",
    "xlsx": (FILES / "merged_cells.xlsx").read_bytes(),
    "parquet": pd.DataFrame({"a": ["x", "y"], "b": [1.5, None]}).to_parquet(),
}


def mutated(content, rng):
    for _ in range(rng.randint(1, 5)):
        start = rng.randrange(len(content) + 1)
        piece = rng.choice(PIECES)
        end = start + rng.choice([0, 1, len(piece), len(piece), rng.randrange(60)])
        content = content[:start] + piece + content[end:]
    return content


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_gives_a_table_or_a_clear_error(read, sample):
    rng, refused = random.Random(sample), 0
    for _ in range(25):
        try:
            table = read(mutated(SAMPLES[sample], rng))
        except InputError as error:
            assert "t.csv" in str(error)
            refused += 1
            continue
        for name in table.names:
            with contextlib.suppress(InputError):
                assert len(table.column(name)) == len(table) > 0
    assert refused
