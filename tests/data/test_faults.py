"""Files as people really save them, each of which was once misread."""

import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from biaslearn.data.problem import ProblemOptions, read_problem
from biaslearn.data.reading import ReadOptions, read_table
from biaslearn.errors import InputError

FILES = Path(__file__).with_name("faults")


def problem(name, task="site", **options):
    reading = {key: options.pop(key) for key in list(options) if hasattr(ReadOptions, key)}
    roles = {} if "targets" in options else {"task": task, "target": "y"}
    return read_problem(
        FILES / name, ProblemOptions(**roles, **options, reading=ReadOptions(**reading))
    )


def said(found):
    return "\n".join(found.notes + getattr(found, "warnings", []))


def saved(tmp_path, content):
    (path := tmp_path / "t").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return path


def sheet(tmp_path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_merged_cells_are_filled_from_their_first(tmp_path):
    assert problem("merged_cells.xlsx", group="ward").groups.tolist() == [0] * 4 + [1] * 4 + [2] * 4
    rows = [["Title"], ["site", "Inputs", None], [None, "a", "b"], ["p", 1.5, None], [None, 2, 3]]
    table = read_table(sheet(tmp_path, rows, ["A1:C1", "A2:A3", "B2:C2", "B4:C4", "A4:A5"]))
    assert table.names == ["site", "a", "b"]
    assert table.cells.to_numpy().tolist() == [["p", 1.5, 1.5], ["p", 2, 3]]


def test_a_sheets_stored_values_are_never_guessed_at(tmp_path):
    assert problem("typed_comma.xlsx", "t").features["dens"][:4].tolist() == [
        1.125,
        2.375,
        1.625,
        1.5,
    ]
    assert problem("long_durations.xlsx", "t").features["dur"][5:8].tolist() == [23.5, 27.5, 31.5]
    days = [datetime.datetime(2024, 1, 2), "13/02/2024", datetime.datetime(2024, 3, 4, 6)]
    table = read_table(sheet(tmp_path, [["day", "x"], *zip(days, [1, "#DIV/0!", 2], strict=True)]))
    assert table.column("day").astype(str).str[5:13].tolist() == [
        "01-02 00",
        "02-13 00",
        "03-04 06",
    ]
    assert "#DIV/0! are read as missing, as in B3" in said(table)


def test_one_far_cell_does_not_make_a_sheet_take_all_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["NTP1000000"] = "a", 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="more than 60,000,000 cells"):
        read_table(tmp_path / "t.xlsx")


def test_an_ods_workbook_is_read_with_its_merged_cells(tmp_path):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    merged = text.replace("cell ", 'cell table:number-rows-spanned="2" ')
    rows = [
        text.format("a") + text.format("b"),
        merged.format("x") + number.format(1.125),
        "<table:covered-table-cell/>" + number.format(2),
    ]
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="s" {" ".join(spaces)}>{body}</table:table>'
        )
    table = read_table(saved(tmp_path, stream.getvalue()))
    assert table.cells.to_numpy().tolist() == [["x", 1.125], ["x", 2]]


def test_arff_comments_and_declared_levels(tmp_path):
    assert list(problem("comment.arff", "t").features["c"].cat.categories) == ["u", "v"]
    declared = problem("declared_levels.arff", "t")
    assert declared.features[:3].to_numpy().tolist() == [["AA", "EU"], ["Aa", "NA"], ["aa", "AS"]]
    later = declared.schema.read(saved(tmp_path, "g,r\nAa,NA\naa,EU\n"))
    assert declared.schema.features_of(later).to_numpy().tolist() == [["Aa", "NA"], ["aa", "EU"]]


def test_the_rest_of_the_arff_specification(tmp_path):
    header = (
        "@relation r\n@attribute d date \"MM/dd/yyyy 'at' hh:mm a\" % when\n@attribute s string\n"
        "@attribute n numeric\n@attribute c {'50%', '?'}\n@data\n"
    )
    rows = "'01/02/2024 at 06:30 PM','it\\'s, 5%',007,'?', {2}\n?\tNA\t1.250\t'50%'\n{1 x}, {3}\n"
    table = read_table(saved(tmp_path, header + rows))
    assert table.column("d")[0] == pd.Timestamp("2024-01-02 18:30")
    assert table.column("s").tolist() == ["it's, 5%", "NA", "x"]
    assert table.column("n").tolist() == [7, 1.25, 0]
    assert table.column("c").tolist() == ["?", "50%", "50%"]
    assert table.notes == ["the rows' weights, such as {5}, are not used"]
    for row, cell in (("?,a,1,other", "'other'"), ("2024-01-02,a,1,?", "'2024-01-02'")):
        with pytest.raises(InputError, match=f"line 7, .*{cell} is not a value"):
            read_table(saved(tmp_path, header + row))


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("currency_prefix.csv", [10, 20, 35]),
        ("accounting_zero.csv", [-1200, 3400.5, 0, 12]),
        ("region_na.csv", ["NA", "EU"]),
        ("two_headers.csv", [3.5, 1.2]),
    ],
)
def test_a_column_with_one_reading_is_read(name, first):
    found = problem(name)
    assert found.features["x"][: len(first)].tolist() == first
    assert "'x'" not in said(found)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("dotted_thousands.csv", "--decimal ,"),
        ("currencies_mixed.csv", "one currency"),
        ("two_digit_years.csv", "--last-year"),
    ],
)
def test_a_column_with_two_readings_is_refused(name, advice):
    with pytest.raises(InputError, match=rf"{name}, line \d+, column 'x': .*{advice}"):
        problem(name)


def test_no_row_is_lost_to_a_word_that_may_mean_missing(tmp_path):
    path = saved(tmp_path, "site,x,y\nNA,1,1.5\nEU,2,2.5\nNA,3,-\nEU,4,4.5\nNA,5,6\n")
    with pytest.raises(InputError, match=r"line 2, column 'site'.*--not-missing 'site=NA'"):
        problem(path)
    with pytest.raises(InputError, match=r"line 4, column 'y'.*may be zero.*--missing='-'"):
        problem(path, not_missing="site=NA")
    found = problem(path, not_missing="site=NA", missing="-")
    assert {task.name: task.rows.tolist() for task in found.tasks} == {"EU": [1, 3], "NA": [0, 4]}
    assert problem(path, missing=("NA", "-")).schema.tasks == ("EU",)


def test_a_formula_that_was_never_calculated_is_refused_if_its_column_is_used(tmp_path):
    rows = [["site", "x", "twice", "y"], *(["a", i, f"=2*B{i + 2}", i / 2] for i in range(4))]
    with pytest.raises(InputError, match=r"row 2, column 'twice'.*never calculated"):
        problem(sheet(tmp_path, rows))
    assert list(problem(sheet(tmp_path, rows), drop="twice").features) == ["x"]


def test_the_option_that_a_refusal_names_settles_it():
    assert problem("dotted_thousands.csv", decimal=",").features["x"][0] == 3500
    years = problem("two_digit_years.csv", last_year=2025).features["x"].dt.year
    assert years[:4].tolist() == [1945, 1962, 1975, 1999]


def test_a_row_of_units_is_skipped():
    found = problem("units_row.csv")
    assert (len(found.features), found.features["cost"][0]) == (12, 1000)


def test_a_unit_in_cells_is_taken_off_only_on_request(tmp_path):
    path = saved(tmp_path, "site,x,y\na,5 kg,1\na,7.5 kg,2.5\nb,5 kg,7\n")
    assert "pass --numeric 'x'" in said(read_problem(path, ProblemOptions("site", "y")))
    options = ProblemOptions("site", "y", numeric="x")
    assert read_problem(path, options).features["x"].tolist() == [5, 7.5, 5]
    with pytest.raises(InputError, match=r"'5 kg' .* is not a number"):
        read_problem(saved(tmp_path, path.read_text().replace("7.5 kg", "750 g")), options)
