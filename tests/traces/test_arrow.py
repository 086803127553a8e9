import subprocess
import sys

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from plsbench.traces.tables.arrow import as_floats, of_floats, of_texts


@given(st.lists(st.lists(st.none() | st.floats())), st.integers(0, 3))
def test_numbers_agree_with_arrows_own_conversions(chunks, skipped):
    cells = pa.chunked_array(chunks, pa.float64())[skipped:]
    np.testing.assert_array_equal(values := as_floats(cells), cells.to_numpy())
    np.testing.assert_array_equal(of_floats(values[::2]).to_numpy(), values[::2])


@given(st.lists(st.text()))
def test_texts_stay_as_they_are(texts):
    assert of_texts(texts).to_pylist() == texts


def test_a_clean_table_is_imported_and_read_again_without_pandas(tmp_path):
    rows = "".join(f"{row},{row % 7},{row % 5 or ''},ok\n" for row in range(100))
    (tmp_path / "a.csv").write_text(f"time,alice,bob,note\n{rows}")
    script = (
        "import sys; from plsbench.console import main; from plsbench.traces import read_trace\n"
        "assert main(['import', 'a.csv', '--out', 'a']) == 0 and read_trace('a').is_paired.sum() == 80\n"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
