import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biaslearn.data.reading import ReadOptions, table_from_frame
from biaslearn.errors import InputError

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["+1", ".5", "2.", "1E-3"], [1, 0.5, 2, 0.001]),
        (["1,5", "-2", "1,234"], [1.5, -2, 1.234]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1\u202f234,5", "1'000"], [1234.5, 1000]),
        (["1.234", "0.345"], [1.234, 0.345]),
        (["$11,508", "$137"], [11508, 137]),
        (["−1", "(2)", "３．５"], [-1, -2, 3.5]),
        (["3.5-", "2"], [-3.5, 2]),
        (["$1,200.50", "-$3", "4 $"], [1200.5, -3, 4]),
        (["50%", "12.5 %", "0"], [0.5, 0.125, 0]),
        (["1", "NA", "n/a", "?", "NaN", "#N/A", "#DIV/0!", "-", "None", ""], [1] + [NAN] * 9),
        (["Yes", "no ", "Y", "TRUE", "0", "?"], [1, 0, 1, 1, 0, NAN]),
    ],
)
def test_numbers(column, cells, numbers):
    np.testing.assert_array_equal(column(*cells).column("x"), numbers)


@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=8), st.sampled_from(".,"))
def test_a_number_survives_to_its_last_digit(numbers, mark):
    frame = pd.DataFrame({"x": [repr(number).replace(".", mark) for number in [0.5, *numbers]]})
    assert table_from_frame(frame).column("x").tolist() == [0.5, *numbers]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "oops", "3"], "'oops' is not a number.*--missing='oops'.*--categorical 'x'"),
        (["0", "<5", "1", "0"], "'<5' is not a number"),
        (["1", "n.d.", "n.d.", "n.d.", "n.d.", "2", "3"], r"'n.d.' \(the first of 4"),
        (["1", "-inf"], "'-inf' is infinite"),
        (["1", "1e999"], "'1e999' is infinite"),
        (["1.5", "2,5", "3.5"], "'2,5' does not have the decimal mark '.'"),
        (["1", "1,234"], "'1,234' is ambiguous.*--decimal"),
        (["1", "1.234"], "'1.234' is ambiguous.*--decimal"),
        (["$1", "2 €"], "'2 €' is in another currency"),
        (["aa", "AA", "aa"], "'AA' differs from 'aa' only in letter case.*--keep-case"),
        (
            ["1/31/75", "2/28/62"],
            "'2/28/62' is ambiguous: it may be in 2062 or in 1962.*--last-year",
        ),
        (["1%", "2", "3%"], "'2' is in a column where only some"),
        (["2024-01-31", "2024-02-30"], "'2024-02-30' is not a date"),
        (["2024-01-31", "soon", "2024-02-01"], "'soon' is not a date"),
        (["01/01/2024", "01/02/2024"], "'01/02/2024' is ambiguous.*--date-order dmy or"),
        (["31/01/2024", "01/31/2024", "30/01/2024"], "'01/31/2024' is not a date in the order dmy"),
        (["24-01-24", "24-01-31"], "'24-01-31' is ambiguous.*--date-order ymd"),
        (["10:00", "10:75"], "'10:75' is not a time of day"),
    ],
)
def test_a_doubtful_cell_is_refused_with_its_place(column, cells, message):
    with pytest.raises(InputError, match=rf"t\.csv, line 3, column 'x': {message}"):
        column(*cells).column("x")


def test_the_decimal_mark_comes_from_other_columns_or_the_option(read, column):
    assert read("a;b\n1.234;0,5\n").numbers("a")[0] == 1234
    assert read("a;b\n1.234;0.5\n").numbers("a")[0] == 1.234
    assert read('a,b\n"1,234",0.5\n').numbers("a")[0] == 1234
    assert column("1,234", decimal=",").numbers("x")[0] == 1.234
    assert column("1,234", decimal=".").numbers("x")[0] == 1234
    for content in ("a;b\n1.234;5\n", 'a,b\n1.234,"0,5"\n'):
        with pytest.raises(InputError, match="ambiguous"):
            read(content).numbers("a")


@pytest.mark.parametrize(
    ("cells", "missing", "numbers"),
    [
        (["-200", "-200,0", "-200,000", "2,5"], "-200", [NAN, NAN, NAN, 2.5]),
        (["-200", "-200.0", "2.5"], "-200,0", [NAN, NAN, 2.5]),
        (["99,000", "99", "1.5"], "99", [99000, NAN, 1.5]),
        (["Refused", "-9", "1"], "refused,-9", [NAN, NAN, 1]),
        (["inf", "0"], "inf", [NAN, 0]),
        (["0", "2"], "X=0", [NAN, 2]),
        (["0", "2"], "row=0", [0, 2]),
    ],
)
def test_own_missing_codes(column, cells, missing, numbers):
    np.testing.assert_array_equal(column(*cells, missing=missing).column("x"), numbers)


def test_own_missing_codes_reach_stored_numbers():
    table = table_from_frame(pd.DataFrame({"x": [-200.0, 1.0]}), ReadOptions(missing=("-200",)))
    assert table.numbers("x").isna().tolist() == table.labels("x").isna().tolist() == [True, False]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31 Jan 2024",
        "31-JAN-24",
        "31jan2024",
        "Wednesday, January 31st, 2024",
        "2024-01-31T00:00:00.000Z",
        "2024-01-31 05:30+05:30",
        "2024-01-30T23:00:00-0100",
        "1/31/2024 12:00 AM",
    ],
)
def test_dates(column, cell):
    assert column(cell).column("x")[0] == pd.Timestamp("2024-01-31")


@pytest.mark.parametrize("form", ["%b-%y", "%m-%Y", "%Y-%b", "%YM%m", "%m.%Y", "%d%b%Y:00:00:00"])
def test_months(column, form):
    months = pd.date_range("2022-01-01", periods=14, freq="MS")
    assert column(*months.strftime(form)).column("x").tolist() == months.tolist()


def test_the_date_order_comes_from_other_columns_or_the_option(read, column):
    assert read("a,b\n01/02/2024,13/02/2024\n").dates("a")[0] == pd.Timestamp("2024-02-01")
    for order, date in (("dmy", "2003-02-01"), ("mdy", "2003-01-02"), ("ymd", "2001-02-03")):
        assert column("01/02/03", date_order=order).column("x")[0] == pd.Timestamp(date)


def test_times_of_day(column):
    assert column("18:30", "6:15:00 pm", "0:00").column("x").tolist() == [18.5, 18.25, 0]
    assert column("18.00.00", "03.06.00").column("x").tolist() == [18, 3.1]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["007", "7", "07"], ["007", "7", "07"]),
        (["Red", " red", "red ", "blue"], ["red", "red", "red", "blue"]),
        (["none", "mild", "NA"], ["none", "mild", NAN]),
        (["N", "F", "N"], ["N", "F", "N"]),
        (["A", "B", "C", "1"], ["A", "B", "C", "1"]),
    ],
)
def test_labels(column, cells, labels):
    assert column(*cells).column("x").tolist() == labels


def test_labels_are_never_rounded_and_come_in_natural_order(column):
    labels = column("10", "2.0", "2", "1.10", "1.1", "9007199254740993").labels("x")
    assert list(labels.cat.categories) == ["1.1", "1.10", "2", "10", "9007199254740993"]


def test_options_keep_labels_apart(column):
    assert column("a", "A", keep_case=True).column("x").tolist() == ["a", "A"]
    assert column("a", "A", "a", ignore_case=True).column("x").tolist() == ["a"] * 3
    assert column("NA", "EU", not_missing="NA").column("x").tolist() == ["NA", "EU"]


@pytest.mark.parametrize(
    ("stored", "first"),
    [
        (pd.array([3, None], "Int64"), 3),
        (pd.array([True, None], "boolean"), 1),
        ([decimal.Decimal("1.234"), None], 1.234),
        (pd.to_timedelta([2, None], "min"), 120),
        (pd.Categorical([7, None]), "7"),
        ([datetime.date(2024, 1, 31), None], pd.Timestamp("2024-01-31")),
        (
            pd.array([datetime.date(2024, 1, 31), None], "date32[pyarrow]"),
            pd.Timestamp("2024-01-31"),
        ),
        (pd.to_datetime(["2024-01-31 01:00+01:00", None]), pd.Timestamp("2024-01-31")),
    ],
)
def test_stored_types(stored, first):
    values = table_from_frame(pd.DataFrame({"x": stored})).column("x")
    assert values[0] == first
    assert pd.isna(values[1])
