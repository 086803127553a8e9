import re
from pathlib import Path

import pytest

from plsbench.base import InputError
from plsbench.experiments.experiment import Experiment, load_experiment
from plsbench.experiments.toml_files import shipped_experiments


def test_the_simulated_experiments_load():
    simulated = [name for name in shipped_experiments() if name.startswith("sim-")]
    assert {"sim-eve-close", "sim-office", "sim-pilot-attack", "sim-pluto", "sim-static"} < set(simulated)
    assert all(load_experiment(name).eves for name in simulated if name != "sim-rsu")


@pytest.mark.parametrize(("name", "eves"), [("pluto-pair", 0), ("b210-pair", 0), ("mixed-testbed", 2)])
def test_hardware_experiments_need_only_their_addresses(name, eves):
    with pytest.raises(InputError, match="needs your radio's address"):
        load_experiment(name)
    nodes = ["alice", "bob", *(f"eves.{number}" for number in range(eves))]
    assert not load_experiment(
        name, [f"{node}.device=pluto:serial={n}" for n, node in enumerate(nodes)]
    ).is_simulated


def test_the_demo_shows_the_defaults():
    assert load_experiment("sim-office", ["eves=[]", "duration_s=30"]) == Experiment()


def test_overrides_reach_sections_lists_and_bare_words():
    overrides = [
        "air.front_end.gain_db = 1",
        "eves.0.position_m=[1, 2]",
        "probing.feature=rssi",
        "air.paced=true",
    ]
    experiment = load_experiment("sim-pluto", overrides)
    assert (experiment.air.front_end.gain_db, experiment.eves[0].position_m) == (1, (1, 2))
    assert (experiment.probing.feature, experiment.air.paced) == ("rssi", True)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("air.dopler_hz=1", "unknown setting air.dopler_hz; did you mean air.doppler_hz"),
        ("doppler_hz=1", "did you mean air.doppler_hz"),
        ("channel.snr_db=1", "did you mean air.snr_db"),
        ("air.doppler_hz=-1", "air.doppler_hz = -1 should be greater than or equal to 0"),
        ("air.doppler_hz=fast", "air.doppler_hz = fast should be one number"),
        ("eves.0.position_m=5,1", "should be a list in brackets"),
        ("eve1.position_m=[5, 1]", "did you mean eves.0.position_m"),
        ("record.labels.a=[1]", "record.labels.a should be a word, a number"),
        ("eves=[{}, {rx_gain_db = true}]", "eves.1.rx_gain_db should not be true or false"),
        ("bob.position_m=[true, 1]", "bob.position_m.0 should not be true or false"),
        ("air.doppler_hz=true", "should not be true or false"),
        ("air.snr_db=nan", "finite"),
        ("keys.eve_correlation=1.5", "less than or equal to 1"),
        ("probing.feature=phase", "should be one of rssi, csi, product"),
        ("keys.quantizer=nowhere:nothing", "PYTHONPATH"),
        ("eves.3.position_m=[0,0]", "count from 0"),
        ("alice.device=pluto:ip:", "should be simulated, or like"),
        ("alice.device=soapy:serial=1", "would search the network"),
        ("alice.device=soapy:driver=uhd,serial=1", "would search the network"),
        ("alice.device=pluto:usb:1.2.5", "bob a simulated one"),
        ("network.address=nowhere", "HOST:PORT"),
        ("network.address=127.0.0.1:5600", "network.keys is missing"),
        ("air.delay_spread_s=1e-6", "beyond the probe's guard"),
        ("air.tap_delays_s=[0]", "same number of entries"),
        ("format=2", "upgrade"),
        ("nonsense", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(override, message):
    with pytest.raises(InputError, match=message):
        load_experiment("sim-office", [override])


def test_the_documented_limits_are_the_real_ones():
    page = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    rows = re.findall(r"^\| `(.*)` \|(.*)\|$", page.split("## Limits")[1].split("\n## ")[0], re.MULTILINE)
    assert len(rows) > 10
    for name, cells in rows:
        *sections, key = name.split(".")
        model = Experiment.model_fields[sections[0]].annotation if sections else Experiment
        rules = model.model_fields[key].metadata
        limits = [
            getattr(rule, end) for end in ("ge", "le", "max_length") for rule in rules if hasattr(rule, end)
        ]
        assert list(map(float, cells.replace("|", " ").split())) == limits, name


def test_a_bare_date_in_a_label_is_text():
    experiment = load_experiment("sim-office", ["record.labels.day=2027-01-04", "record.labels.open=true"])
    assert experiment.record.labels == {"day": "2027-01-04", "open": True}


def test_a_plan_is_told_from_an_experiment(tmp_path):
    (tmp_path / "night.toml").write_text('experiment = "sim-office"')
    with pytest.raises(InputError, match="give it to plsbench capture or plsbench sweep"):
        load_experiment(tmp_path / "night.toml")


def test_a_file_from_windows_loads_and_a_broken_one_names_its_line(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b"\xef\xbb\xbf[air]\r\nsnr_db = 12\r\n")
    assert load_experiment(path).air.snr_db == 12
    path.write_text("[air]\nsnr_db = = 12\n")
    with pytest.raises(InputError, match="line 2"):
        load_experiment(path)
    with pytest.raises(InputError, match="or one of b210-pair"):
        load_experiment(tmp_path / "absent.toml")
