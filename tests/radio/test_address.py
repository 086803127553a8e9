import pytest

from plsbench.base import InputError
from plsbench.radio.address import iio_uri, usb_radios


@pytest.fixture
def sysfs(tmp_path):
    devices = {
        "1-2": ("0456", "b673", "1044aa", 7),
        "1-3": ("2500", "0020", "31ABC", 9),
        "1-4": ("046d", "c077", "x", 2),
    }
    for port, (vendor, product, serial, number) in devices.items():
        (tmp_path / port).mkdir()
        for name, value in {
            "idVendor": vendor,
            "idProduct": product,
            "serial": serial,
            "busnum": 1,
            "devnum": number,
        }.items():
            (tmp_path / port / name).write_text(f"{value}\n")
    return tmp_path


def test_radios_on_usb_are_listed_with_their_addresses(sysfs):
    assert [radio.device for radio in usb_radios(sysfs)] == [
        "pluto:serial=1044aa",
        "soapy:driver=uhd,type=b200,serial=31ABC",
    ]


def test_a_serial_number_becomes_a_usb_uri(sysfs):
    assert iio_uri("serial=1044aa", sysfs) == "usb:1.7.5"
    with pytest.raises(InputError, match="no PlutoSDR with serial=9"):
        iio_uri("serial=9", sysfs)
