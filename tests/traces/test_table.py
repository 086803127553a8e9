"""Text tables, as people and spreadsheets save them."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plsbench.base import InputError
from plsbench.traces import TraceSettings, read_table, read_trace

CLEAN = "time,alice,bob,eve_0\n0.5,-61.25,-60.5,-70\n1.5,-62,,-71\n2.5,1e1,3.5,-72\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        path = tmp_path / "trace.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_trace(path, settings=TraceSettings(**settings))

    return read


SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "aligned": "".join(
        "  " + line.replace(",,", ",NaN,").replace(",", "   ") + "\n" for line in CLEAN.split()
    ),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "capitals": CLEAN.replace("time,alice,bob,eve_0", "Time,ALICE, Bob ,Eve 0"),
    "units in the header": CLEAN.replace("time,alice,bob", "Time (s),Alice RSSI [dBm],Bob RSSI [dBm]"),
    "units below it": CLEAN.replace("eve_0\n", "eve_0\ns,dBm,dBm,dBm\n"),
    "numpy header": "# " + CLEAN,
    "title": "RSSI of Alice and Bob\n\n" + CLEAN,
    "title with numbers": "Run 7, 2026-03-14, 2.4 GHz\nRoom 12,,,\n" + CLEAN,
    "comments": CLEAN.replace("1.5,", "# moved Bob, 2 m\n1.5,"),
    "logs joined": CLEAN.replace("1.5,", "time,alice,bob,eve_0\n1.5,"),
    "cut off": CLEAN + "3.5,-6",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "not a number": CLEAN.replace(",,", ",NaN,"),
    "not available": CLEAN.replace(",,", ",#N/A,"),
    "minus signs": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "other columns": "".join(f"note,{line},\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_numbers(form, read):
    trace = read(SAVED_AS[form])
    table = np.column_stack([trace.time_s, trace.alice, trace.bob, trace.eves["eve"]])
    np.testing.assert_array_equal(
        table, [[0.5, -61.25, -60.5, -70], [1.5, -62, np.nan, -71], [2.5, 10, 3.5, -72]]
    )


@given(
    st.lists(st.tuples(*[st.floats(-1e6, 1e6).map(lambda x: round(x, 2))] * 2), min_size=1, max_size=300),
    st.sampled_from([",.", ";,", ";.", "\t.", "\t,", " .", " ,", ",,", "|."]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "Lab 3\n", "\n\n"]),
)
def test_any_numbers_come_back_in_any_dialect(tmp_path_factory, rows, marks, line_end, title):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=marks[0], lineterminator=line_end)
    writer.writerows([("alice", "bob"), *([f"{x:.2f}".replace(".", marks[1]) for x in row] for row in rows)])
    path = tmp_path_factory.mktemp("dialect") / "trace.txt"
    path.write_bytes((title + text.getvalue()).encode())
    trace = read_trace(path)
    np.testing.assert_array_equal(np.hstack([trace.alice, trace.bob]), rows)


def test_vectors_are_ordered_by_number_and_eves_grouped_by_name(read):
    trace = read(
        "bob_10,alice_10,alice_2,bob_2,eve1_from_alice,eve2,eve1_from_bob,eve_rssi\n1,2,3,4,5,6,7,8\n"
    )
    assert (trace.alice.tolist(), trace.bob.tolist()) == ([[3, 2]], [[4, 1]])
    assert {name: eve.tolist() for name, eve in trace.eves.items()} == {
        "eve1": [[5, 7]],
        "eve2": [[6]],
        "eve": [[8]],
    }


@pytest.mark.parametrize(
    ("wanted", "values"),
    [
        ("RX Level", [1]),
        ("a", [2, 3]),
        ("a_1,rx level", [3, 1]),
        ("a_0..b", [2, 3, 4]),
        ("a*", [2, 3]),
        ("4", [4]),
    ],
)
def test_columns_are_chosen_by_name_list_range_pattern_or_place(wanted, values, read):
    trace = read("RX level,a_0,a_1,b,x,y\n1,2,3,4,5,6\n", alice="x", bob="y", eve=(wanted,))
    assert trace.eves["eve1"].tolist() == [values]


def test_naming_one_eve_does_not_hide_another(read):
    content = "alice,bob,eve_rssi,sniffer\n1,2,3,4\n"
    assert sorted(eve.item() for eve in read(content, eve=("sniffer",)).eves.values()) == [3, 4]
    assert [eve.item() for eve in read(content, eve=("none", "sniffer")).eves.values()] == [4]


@pytest.mark.parametrize(
    "times",
    [
        ("2026-03-14 09:26:53", "2026-03-14 09:26:54.5"),
        ("2026-03-14T09:26:53Z", "2026-03-14T10:26:54.5+01:00"),
        ("09:26:53", "09:26:54.5"),
        ("23:59:59", "00:00:00.5"),
        ("14/03/2026 23:59:59", "15/03/2026 00:00:00.5"),
        ("3/4/2026 11:59:59 AM", "3/4/2026 12:00:00.5 PM"),
        ("14.03.2026 09:26:53", "14.03.2026 09:26:54.500"),
        ("14 Mar 2026 09:26:53", "14 Mar 2026 09:26:54.5"),
        ("Sat Mar 14 09:26:53 2026", "Sat Mar 14 09:26:54.5 2026"),
        (1773480413, 1773480414.5),
        (1773480413000, 1773480414500),
        (46095.39366898148, 46095.39366898148 + 1.5 / 86400),  # a spreadsheet's serial dates
        (740055.3936689815, 740055.3936689815 + 1.5 / 86400),  # MATLAB's
    ],
)
def test_times_become_seconds(times, read):
    assert read("time,alice,bob\n" + "".join(f"{time},1,2\n" for time in times)).time_s.tolist() == [0, 1.5]


def rows_at(times):
    return "time,alice,bob\n" + "".join(f"{time},1,2\n" for time in times)


AMBIGUOUS = {
    "--decimal comma": ("-32,144\n" * 3, {}, None),
    "--decimal point": (
        'alice,bob\n"1,234",2\n',
        {"decimal": "point"},
        lambda trace: trace.alice.item() == 1234,
    ),
    "--date-order dmy": (
        rows_at(["01/02/2026", "01/03/2026"]),
        {"date_order": "dmy"},
        lambda trace: trace.seconds == 28 * 86400,
    ),
    "--time-unit days": (
        rows_at(46095 + np.arange(4) / 1440),
        {"time_unit": "days"},
        lambda trace: trace.seconds == 180,
    ),
}


@pytest.mark.parametrize("first_day", [46095, 740055])
@pytest.mark.parametrize("step_days", [1 / 200, 1 / 24, 1 / 8, 1, 7])
def test_serial_dates_that_are_far_apart_are_never_taken_for_seconds(first_day, step_days, read):
    content = rows_at(first_day + step_days * np.arange(9))
    with pytest.raises(InputError, match="--time-unit s or --time-unit days"):
        read(content)
    assert read(content, time_unit="days").seconds == pytest.approx(8 * step_days * 86400)
    assert read(content.replace("time", "time (s)")).seconds == pytest.approx(8 * step_days)


def test_seconds_since_midnight_that_would_span_decades_need_no_option(read):
    assert read(rows_at(range(36_000, 46_000))).seconds == 9999


@pytest.mark.parametrize("option", AMBIGUOUS)
def test_an_ambiguous_file_names_the_option_that_settles_it(option, read):
    content, settings, is_right = AMBIGUOUS[option]
    with pytest.raises(InputError, match=option):
        read(content)
    assert not is_right or is_right(read(content, **settings))


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("-32,144\n-21,062\n", [-32.144, -21.062]),
        ("rssi\n-32,5\n-21,25\n", [-32.5, -21.25]),
        ("n;x\n999;2,5\n1.000;2\n", [999, 1000]),
        ('n,x\n"1,234.5",2\n999,2\n', [1234.5, 999]),
    ],
)
def test_the_rest_of_the_file_shows_what_a_comma_means(content, values, tmp_path):
    (tmp_path / "log.txt").write_text(content)
    table = read_table(tmp_path / "log.txt")
    assert table.numbers(table.names[0]).tolist() == values


def test_dropped_rows_are_counted_by_cause(read):
    trace = read("alice,bob,eve\n1,2,3\n,2,\n1,,3\n1,,3\nalice,bob,eve\n1,2,\n1,2,3\n1,2")
    assert {entry.why: entry.rows for entry in trace.origin.dropped} == {
        "break off at the end of the file": 1,
        "repeat the header": 1,
        "lack a value for alice": 1,
        "lack a value for bob": 2,
        "lack a value for eve": 1,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("alice,bob\n", "no rows of numbers"),
        ("alice,carol\n1,2\n", "no column named bob .*carol"),
        ("1,2,3\n3,4,5\n", "--alice COLUMNS --bob COLUMNS"),
        ("alice,bob,Alice\n1,2,3\n", "two columns named alice"),
        ("alice_0,alice_1,bob_0\n1,2,3\n", "each of hers needs one of his"),
        ("alice,bob\n1,2\n3,loud\n", "column bob, row 2: 'loud' is not a number"),
        ("alice,bob\n1,2\n-inf,2\n", "column alice, row 2: the value is infinite"),
        ("alice,bob\n1,2\n1e999,2\n", "is infinite"),
        ("alice,bob\n1,2\n1,5,2,5\n" + "3,4\n" * 5, "line 3 has 4 cells"),
        ("time,alice,bob\n" + "0,1,5,2,5\n" * 5, "the header has 3 cells"),
        ("alice bob\n" + "7 1.5 2.5\n" * 5, "the header has 2 cells"),
        ("time,alice,bob\nnoon 12:00,1,2\n", "--time none"),
        (b"PK\x03\x04\x00\x00", "not UTF-8 text"),
    ],
)
def test_a_bad_file_gets_one_message_that_names_the_cause(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


@given(st.text('alicebo,;\t\n\r" #.-:019', max_size=60))
def test_no_text_ends_in_another_error(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("noise") / "trace.csv"
    path.write_text("alice,bob\n1,2\n" + text)
    try:
        trace = read_trace(path)
    except InputError:
        return
    assert trace.alice.shape == trace.bob.shape


@pytest.mark.parametrize("late", ["", "\n,,\n", "# a remark\n"])
def test_a_long_table_is_whole_and_in_order(late, read):
    rows = "".join(f"{n},{-n / 8},{'ab'[n % 2]}\n" for n in range(300_000))
    trace = read(f"title\nalice,bob,note\n{rows}{late}300000,,a")
    np.testing.assert_array_equal(trace.alice[:, 0], np.arange(300_001))
    np.testing.assert_array_equal(trace.bob[:, 0], [*-np.arange(300_000) / 8, np.nan])
