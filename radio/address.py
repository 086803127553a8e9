"""Which radio a node uses. Nothing here, or anywhere, searches the network for one."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from ..base import InputError, Settings

SIMULATED = "simulated"
USB_DEVICES = Path("/sys/bus/usb/devices")

_PLUTO_IIO_INTERFACE = 5
_KNOWN_USB_IDS = {
    "0456:b673": ("PlutoSDR", "pluto:serial={}"),
    "2500:0020": ("USRP B200 or B210", "soapy:driver=uhd,type=b200,serial={}"),
    "2500:0021": ("USRP B200mini", "soapy:driver=uhd,type=b200,serial={}"),
    "2500:0022": ("USRP B205mini", "soapy:driver=uhd,type=b200,serial={}"),
    "0bda:2832": ("RTL-SDR", "soapy:driver=rtlsdr,serial={}"),
    "0bda:2838": ("RTL-SDR", "soapy:driver=rtlsdr,serial={}"),
}
_EXAMPLES = "pluto:serial=SERIAL, pluto:ip:HOST or soapy:driver=uhd,type=b200,serial=SERIAL"


class DeviceSettings(Settings):
    device: str = SIMULATED
    rx_gain_db: float = Field(40.0, ge=-10, le=100)
    tx_backoff_db: float = Field(40.0, ge=0, le=89)
    """Below the transmitter's highest gain."""
    reference: Literal["internal", "external"] = "internal"
    """`external` takes 10 MHz and PPS from the device's inputs."""

    @field_validator("device")
    @classmethod
    def _must_name_one_device(cls, device: str) -> str:
        scheme, _, rest = device.partition(":")
        if not rest and device != SIMULATED:
            raise ValueError(
                f"needs your radio's address, such as {_EXAMPLES}; plsbench doctor --list shows those on USB"
            )
        if scheme == "soapy":
            arguments = soapy_arguments(rest)
            if not arguments.get("driver"):
                raise ValueError("needs driver=..., or SoapySDR would search the network")
            if arguments["driver"] == "uhd" and not (
                arguments.get("addr") or arguments.get("type") == "b200"
            ):
                raise ValueError("needs type=b200 or addr=..., or UHD would search the network")
            if arguments["driver"] == "remote" and not arguments.get("remote"):
                raise ValueError("needs remote=HOST, or SoapySDR would search the network")
        elif device != SIMULATED and not re.fullmatch(r"pluto:(ip:\S+|usb:\d+\.\d+\.\d+|serial=\w+)", device):
            raise ValueError(f"should be {SIMULATED}, or like {_EXAMPLES}")
        return device

    @property
    def is_simulated(self) -> bool:
        return self.device == SIMULATED


def soapy_arguments(text: str) -> dict[str, str]:
    return {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in text.split(","))}


@dataclass(frozen=True)
class UsbRadio:
    model: str
    serial: str
    device: str
    """What to put in the experiment file."""
    port: str


def usb_radios(root: Path = USB_DEVICES) -> list[UsbRadio]:
    """The radios that Linux lists on USB. Reading the list sends nothing."""
    radios = []
    for folder in sorted(path.parent for path in root.glob("*/serial")):
        vendor, product, serial, bus, number = (
            (folder / name).read_text().strip()
            for name in ("idVendor", "idProduct", "serial", "busnum", "devnum")
        )
        if known := _KNOWN_USB_IDS.get(f"{vendor}:{product}"):
            radios.append(UsbRadio(known[0], serial, known[1].format(serial), f"{bus}.{number}"))
    return radios


def iio_uri(address: str, root: Path = USB_DEVICES) -> str:
    """libiio's name for what follows `pluto:`."""
    if not address.startswith("serial="):
        return address
    for radio in usb_radios(root):
        if radio.device == f"pluto:{address}":
            return f"usb:{radio.port}.{_PLUTO_IIO_INTERFACE}"
    raise InputError(f"no PlutoSDR with {address} is on USB; plsbench doctor --list shows those that are")
