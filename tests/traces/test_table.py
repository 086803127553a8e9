import numpy as np
import pytest

from plsbench.base import InputError
from plsbench.traces import read_trace

CLEAN = "time,alice,bob,eve_0\n0.5,-61.25,-60.5,-70\n1.5,-62,,-71\n2.5,1e1,3.5,-72\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "trace.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_trace(path)

    return read


SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "capitals": CLEAN.replace("time,alice,bob,eve_0", "Time,ALICE, Bob ,Eve 0"),
    "numpy header": "# " + CLEAN,
    "title": "RSSI of Alice and Bob\n\n" + CLEAN,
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
    "times",
    [
        ("2026-03-14 09:26:53", "2026-03-14 09:26:54.5"),
        ("2026-03-14T09:26:53Z", "2026-03-14T10:26:54.5+01:00"),
        ("09:26:53", "09:26:54.5"),
        ("14/03/2026 23:59:59", "15/03/2026 00:00:00.5"),
        ("3/4/2026 11:59:59 AM", "3/4/2026 12:00:00.5 PM"),
        ("14.03.2026 09:26:53", "14.03.2026 09:26:54.500"),
        ("14 Mar 2026 09:26:53", "14 Mar 2026 09:26:54.5"),
    ],
)
def test_times_of_day_become_seconds(times, read):
    assert read("time,alice,bob\n" + "".join(f"{time},1,2\n" for time in times)).time_s.tolist() == [0, 1.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("alice,carol\n1,2\n", "no column named bob .*'carol'"),
        ("1,2\n3,4\n", "no column named alice or bob"),
        ("alice,bob,Alice\n1,2,3\n", "two columns named alice"),
        ("alice_0,alice_1,bob_0\n1,2,3\n", "each of hers needs one of his"),
        ("alice,bob\n1,2\n3,loud\n", "column bob, row 2: 'loud' is not a number"),
        ("alice,bob\n1,2\n-inf,2\n", "column alice, row 2: '-inf' is infinite"),
        ("alice,bob\n1,2\n1e999,2\n", "is infinite"),
        ("alice,bob\n1,2\n1,5,2,5\n", "line 3 has 4 cells"),
        ("alice;bob\n1,234;2\n", "decimals or thousands"),
        ("alice;bob\n999;2,5\n1.000;2\n", "decimals or thousands"),
        ("time,alice,bob\n01/02/2026,1,2\n01/03/2026,1,2\n", "day or the month first"),
        (b"PK\x03\x04\x00\x00", "not a UTF-8 text file"),
    ],
)
def test_a_bad_file_gets_one_message_that_names_the_cause(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)
