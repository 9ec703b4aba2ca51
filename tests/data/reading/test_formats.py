import datetime
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from biaslearn.data.reading import ReadOptions, read_table, table_from_frame
from biaslearn.data.reading.limits import LIMITS
from biaslearn.errors import InputError

CLEAN = (
    "site,day,dose,town,ill\n"
    "007,2024-01-31,1.5,Köln,yes\n"
    "7,2024-02-01,,São Paulo,no\n"
    "007,2024-02-02,-1234.25,Köln,no\n"
)
HEADER, *BODY = CLEAN.splitlines()
ROWS = [
    ["site", "day", "dose", "town", "ill"],
    ["007", datetime.datetime(2024, 1, 31), 1.5, "Köln", True],
    ["7", datetime.datetime(2024, 2, 1), None, "São Paulo", False],
    ["007", datetime.datetime(2024, 2, 2), -1234.25, "Köln", False],
]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
ARFF = """% a comment
@RELATION r
@attribute site string
@attribute day date "yyyy-MM-dd"
@ATTRIBUTE 'dose' REAL
@attribute town {Köln, 'São Paulo'}
@attribute ill{no,yes}
@data
"""


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(stream)
    return stream.getvalue()


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "two encodings": CLEAN.encode().replace("ö".encode(), b"\xf6", 1),
    "UTF-16": CLEAN.encode("utf-16"),
    "decomposed accent": CLEAN.replace("ö", "o\u0308", 1),
    "title": "Trial results\n\n" + CLEAN,
    "padded titles": "Trial results,,,,\nSaved:,2024-03-01,,,\n,,,,\n" + CLEAN,
    "comments": "# a, b, c, d, e\n" + CLEAN + "# end\n",
    "group header": "Where,,What,,Outcome\n" + CLEAN,
    "units": "\n".join([HEADER, ",,[mg],,", *BODY]),
    "repeated header": "\n".join([HEADER, BODY[0], HEADER, *BODY[1:]]),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "total and remark": CLEAN + "Total,,-1232.75,,\n\nSource: the clinic\n",
    "remark with a comma": CLEAN + "\nSource: Office of Statistics, 2024\n",
    "spaces": CLEAN.replace(",", " , ").replace("São ", "São\u00a0 "),
    "quotes": "".join(", ".join(f'"{c}"' for c in r.split(",")) + "\n" for r in [HEADER, *BODY]),
    "case": CLEAN.replace(HEADER, HEADER.upper()).replace("yes", "YES"),
    "xlsx": workbook(data=ROWS),
    "xlsx with a cover": workbook(cover=[["Notes"], ["More"]], data=[["Title"], [], *ROWS]),
    "Parquet": FRAME.to_parquet(),
    "Parquet in pieces, with an index": FRAME.set_axis([5, 3, 9]).to_parquet(row_group_size=1),
    "ARFF": ARFF + "\n".join(BODY).replace(",,São Paulo", ",?,'São Paulo'"),
    "sparse ARFF": ARFF + "{0 007,1 2024-01-31,2 1.5,4 yes}\n"
    "{0 7, 1 2024-02-01, 2 ?, 3 'São Paulo'}\n{0 007,1 2024-02-02,2 -1234.25}\n",
}


def assert_right(table):
    assert [name.lower() for name in table.names] == ROWS[0]
    assert table.column("site").tolist() == ["007", "7", "007"]
    assert table.column("day").tolist() == FRAME["day"].tolist()
    np.testing.assert_array_equal(table.column("dose"), [1.5, np.nan, -1234.25])
    assert table.column("town").tolist() == ["Köln", "São Paulo", "Köln"]
    assert table.column("ill").tolist() == [1, 0, 0]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_values(read, form):
    assert_right(read(FORMS[form]))


def test_a_frame_is_read_like_a_file_and_left_alone():
    frame = pd.concat([FRAME[:1], FRAME[1:]]).rename(columns={"dose": " dose "})
    before = frame.copy()
    assert_right(table_from_frame(frame))
    pd.testing.assert_frame_equal(frame, before)


def test_rows_keep_their_place_and_cells(read):
    table = read('Title\n\na,b\n"two\nlines",1.50 \n\nz,NA\n')
    assert [table.place(row).split(", ")[-1] for row in (0, 1)] == ["line 4", "line 7"]
    assert table.cells.to_numpy().tolist() == [["two\nlines", "1.50 "], ["z", "NA"]]
    assert table.notes == [
        "skipped 1 title row; the header is line 3 (see --header-line)",
        "skipped 1 empty row",
    ]


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (",a,b\n0,x,y\n1,z,w\n", ["column_1", "a", "b"], 2),
        ("2019,2020\n1,2\n3,4\n", ["2019", "2020"], 2),
        ("a,b,c,d\nx,,,\nSchool of Arts,1,,\nSchool of Arts,,,\n", ["a", "b", "c", "d"], 3),
        ("a,b\nTotal,1\nx,2\nTotal,3\n", ["a", "b"], 3),
        ("#,b\n#1,2\n#2,3\n", ["#", "b"], 2),
        ("a  b\n 1 2\n3   4 \n", ["a", "b"], 2),
        ('a b\n"x  y"  2 \n', ["a", "b"], 1),
        ("a\tb\n1\tx\t5\n2\ty\t6\n", ["column_1", "a", "b"], 2),
        ("a,b,c\nSt Mary,1,2\nSt Ann,3,4\nOur Lady of Hope,,\n", ["a", "b", "c"], 3),
        ("a,b,c\n,<5,<5\nx,6,7\ny,8,9\n", ["a", "b", "c"], 3),
        ("only\n1\n2\n", ["only"], 2),
        ("a,b\nx;y;z,1\nu;v;w,2\n", ["a", "b"], 2),
        ("size, cm;mass\n1,5;2\n2,5;3\n", ["size, cm", "mass"], 2),
    ],
)
def test_data_that_resembles_clutter_is_kept(read, content, names, rows):
    table = read(content)
    assert (table.names, len(table)) == (names, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n ,,\n", "is empty"),
        ("a,b\n", "line 1: the header has no rows"),
        ("a,b, a\n1,2,3\n", "columns 1 and 3 are both named 'a'"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: has 2 cells but the header has 3"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "line 3: has 3 cells but the header has 2"),
        ("a,b,c\nx,2,3\ny,4,5\nz", "line 4: has 1 cell .* cut short"),
        ("1.5,2\n3.5,4\n", "line 1: holds numbers .* --header-line"),
        ('a,b\n1,"x\n2,y\n', "line 2: a quote .* never closed"),
        ('a,b,c\n1,"x,2\n3,y,4\n5,z",6\n', "line 2: a stray quote .* joins 3 rows"),
        ("a,b\n1," + "x" * 140_000, "line 2: a cell is longer"),
        (CLEAN + "\0", "line 5: holds a NUL"),
        (gzip.compress(CLEAN.encode())[:-12], "gzip file is truncated"),
        (np.random.default_rng(0).bytes(3000), "binary data"),
        (b"\xff\xfea\x00,", "not valid utf-16"),
        (FORMS["xlsx"][:-200], "workbook is truncated"),
        (workbook(data=[]), "is empty"),
        (FORMS["Parquet"][:-200], "Parquet file is truncated"),
        (zipped("t.csv", CLEAN), "zip archive but no xlsx"),
        (b"\xd0\xcf\x11\xe0\xa1", "workbook is truncated or damaged, or has a password"),
        (CLEAN.encode("utf-16-be"), "NUL .* --encoding such as utf-16-le"),
        ('[{"a": 1}]', "is JSON"),
        (ARFF.replace("@data", ""), "no @data"),
        (ARFF.replace("REAL", "relational"), "line 5: .*'relational'"),
        (ARFF + "{9 1}", "line 9: '9 1' is not"),
        (ARFF + "1,2\n", "line 9: has 2 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "content",
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        read(content)


def test_a_folder_or_absent_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="absent: No such file"):
        read_table(tmp_path / "absent")


@pytest.mark.parametrize("form", ["clean", "gzip", "xlsx", "Parquet", "ARFF"])
@pytest.mark.parametrize(("what", "most"), [("rows", 2), ("columns", 4), ("cells", 12)])
def test_limits_hold_for_every_format(read, monkeypatch, form, what, most):
    monkeypatch.setitem(LIMITS, what, most)
    with pytest.raises(InputError, match=f"more than {most} {what}"):
        read(FORMS[form])


@pytest.mark.parametrize(
    "packed",
    [
        gzip.compress(b"0" * 200_000),
        zipped("xl/workbook.xml", "0" * 200_000),
        pd.DataFrame({"a": ["0" * 1000] * 200}).to_parquet(),
    ],
    ids=["gzip", "xlsx", "Parquet"],
)
def test_a_small_file_that_unpacks_hugely_is_refused(read, monkeypatch, packed):
    monkeypatch.setitem(LIMITS, "bytes", 100_000)
    assert len(packed) < 10_000
    with pytest.raises(InputError, match="bytes when unpacked"):
        read(packed)


def test_options_settle_the_layout(read):
    book = workbook(first=[["p", "q"], [1, 2]], Second=ROWS)
    assert read(book).notes == ["read sheet 'first' and not 'Second' (see --sheet)"]
    assert_right(read(book, sheet="second"))
    assert_right(read(book, sheet="2"))
    with pytest.raises(InputError, match="its sheets are 'first', 'Second'"):
        read(book, sheet="third")
    assert_right(read("a,b,c,d,e\n" + CLEAN, header_line=2))
    assert_right(read(CLEAN.replace(",", "~"), delimiter="~"))
    assert_right(read(CLEAN.encode("utf-16-be"), encoding="utf-16-be"))
    assert read("a,b\nПривет,1\n".encode("cp1251"), encoding="cp1251").labels("a")[0] == "Привет"


def test_columns_are_found_whatever_their_case_and_spaces(read):
    table = read("Visit  Date,t,T,Ab,aB\nx,1,2,3,4\n")
    assert [table.find(name) for name in (" visit_date", "t", "T")] == ["Visit Date", "t", "T"]
    assert list(table.frame(labels=["visit date"], numeric=["T"]).iloc[0]) == ["x", 2]
    with pytest.raises(InputError, match="could be any of 'Ab', 'aB'"):
        table.find("ab")
    with pytest.raises(InputError, match=r"no column 'vist date' \(is it 'Visit Date'"):
        table.find("vist date")


def test_published_files_are_read_as_they_are(shared_data):
    folder = shared_data / "as-published"
    air = read_table(folder / "AirQualityUCI.csv", ReadOptions(missing=("-200",)))
    assert air.cells.shape == (9357, 15)
    first = [air.column(name)[0] for name in ("Date", "Time", "CO(GT)", "AH")]
    assert first == [pd.Timestamp("2004-03-10"), 18, 2.6, 0.7578]
    assert air.numbers("CO(GT)").isna().sum() == 1683
    assert air.numbers("C6H6(GT)").min() > 0
    energy = read_table(folder / "ENB2012_data.xlsx")
    assert (energy.cells.shape, energy.numbers("Y1")[0]) == ((768, 10), 15.55)
    water = read_table(folder / "wq.arff")
    assert (water.cells.shape, water.names[-1]) == ((1060, 30), "37880")
