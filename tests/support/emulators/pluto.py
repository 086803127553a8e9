"""A PlutoSDR behind iiod's text protocol, with its buffer queues, USB latency and start-up defaults."""

import errno
import socketserver
from collections import deque
from xml.etree import ElementTree

import numpy as np

PHY, DAC, ADC = "iio:device0", "iio:device2", "iio:device3"
OVERFLOW, UNDERFLOW = 4, 1
_TUNING = "[325000000 1 3800000000]"
_ELEMENTS = {
    "context": "name description",
    "context-attribute": "name value",
    "device": "id name",
    "channel": "id name type",
    "scan-element": "index format",
    "attribute": "name",
    "debug-attribute": "name",
}


def _defaults():
    """Attributes by the words that name them in a READ."""
    shared = {"rf_bandwidth": "18000000", "sampling_frequency": "30720000"}
    channels = {
        (PHY, "OUTPUT", "altvoltage0"): {"frequency": "2400000000", "frequency_available": _TUNING},
        (PHY, "OUTPUT", "altvoltage1"): {
            "frequency": "2450000000",
            "frequency_available": _TUNING,
            "powerdown": "0",
        },
        (PHY, "INPUT", "voltage0"): {
            "hardwaregain": "71 dB",
            "hardwaregain_available": "[-3 1 71]",
            "gain_control_mode": "slow_attack",
            **shared,
        },
        (PHY, "OUTPUT", "voltage0"): {
            "hardwaregain": "-10 dB",
            "hardwaregain_available": "[-89.75 0.25 0]",
            **shared,
        },
        (PHY, "INPUT", "out"): {"voltage_filter_fir_en": "0"},
        (PHY,): {
            "filter_fir_config": "",
            "tx_path_rates": "BBPLL:983040000 DAC:122880000 T2:1 T1:1 TF:1 TXSAMP:30720000",
        },
        **{(DAC, "OUTPUT", f"altvoltage{tone}"): {"raw": "1"} for tone in range(4)},
        **{(DAC, "OUTPUT", f"voltage{part}"): {"sampling_frequency": "30720000"} for part in range(2)},
        **{(ADC, "INPUT", f"voltage{part}"): {"sampling_frequency": "30720000"} for part in range(2)},
        **{(device, "DEBUG"): {"direct_reg_access": "0x0"} for device in (ADC, DAC)},
    }
    return {
        (*place, name): value for place, attributes in channels.items() for name, value in attributes.items()
    }


class EmulatedPluto(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True

    def __init__(self, antenna, latency_s=0.02):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.antenna, self.latency_s, self.rng = antenna, latency_s, np.random.default_rng(0)
        self.attributes, self.depths, self.flags, self.busy = (
            _defaults(),
            {ADC: 4, DAC: 4},
            {ADC: 0, DAC: 0},
            set(),
        )
        self.stall_s = {ADC: 0.0, DAC: 0.0}
        """Set one, and that direction's next transfer is held up by so long."""
        self.device = f"pluto:ip:127.0.0.1:{self.server_address[1]}"
        self._apply()

    @property
    def is_transmitting(self):
        return self.antenna.is_powered

    def usb_delay_s(self):
        return self.latency_s * self.rng.uniform(0.5, 1.5)

    def read(self, key):
        return hex(self.flags[key[0]]) if key[-1] == "direct_reg_access" else self.attributes.get(key)

    def write(self, key, value):
        if key not in self.attributes:
            return -errno.ENOENT
        if key[-1] == "direct_reg_access":
            if len(words := value.split()) == 2:
                self.flags[key[0]] &= ~int(words[1], 0)
            return 0
        if limits := self.attributes.get((*key[:-1], f"{key[-1]}_available")):
            low, _, high = map(float, limits.strip("[]").split())
            if not low <= float(value) <= high:
                return -errno.EINVAL
        for other in (
            [k for k in self.attributes if k[-1] == "sampling_frequency"]
            if key[-1] == "sampling_frequency"
            else [key]
        ):
            self.attributes[other] = value + " dB" * (key[-1] == "hardwaregain")
        self._apply()
        return 0

    def _apply(self):
        def number(*key):
            return float(self.attributes[PHY, *key].split()[0])

        antenna = self.antenna
        antenna.rx_hz, antenna.rx_gain_db = (
            number("OUTPUT", "altvoltage0", "frequency"),
            number("INPUT", "voltage0", "hardwaregain"),
        )
        antenna.backoff_db = -number("OUTPUT", "voltage0", "hardwaregain")
        antenna.is_powered = not number("OUTPUT", "altvoltage1", "powerdown")
        antenna.retune_transmitter(number("OUTPUT", "altvoltage1", "frequency"))

    def description(self):
        context = ElementTree.Element("context", name="network", description="emulated")
        for name, value in {"hw_model": "Emulated PlutoSDR", "hw_serial": self.antenna.name}.items():
            ElementTree.SubElement(context, "context-attribute", name=name, value=value)
        names = {PHY: "ad9361-phy", DAC: "cf-ad9361-dds-core-lpc", ADC: "cf-ad9361-lpc"}
        parents = {
            (device,): ElementTree.SubElement(context, "device", id=device, name=name)
            for device, name in names.items()
        }
        for *place, name in self.attributes:
            device = parents[(place[0],)]
            if len(place) == 3 and tuple(place) not in parents:
                channel = parents[tuple(place)] = ElementTree.SubElement(
                    device, "channel", id=place[2], type=place[1].lower()
                )
                if place[0] != PHY and place[2].startswith("voltage"):
                    layout = "le:S12/16>>0" if place[0] == ADC else "le:S16/16>>0"
                    ElementTree.SubElement(channel, "scan-element", index=place[2][-1], format=layout)
            ElementTree.SubElement(
                parents.get(tuple(place), device),
                "debug-attribute" if len(place) == 2 else "attribute",
                name=name,
            )
        rules = "".join(
            f"<!ELEMENT {element} ANY>"
            + "".join(f"<!ATTLIST {element} {name} CDATA #IMPLIED>" for name in attributes.split())
            for element, attributes in _ELEMENTS.items()
        )
        return f'<?xml version="1.0"?><!DOCTYPE context [{rules}]>'.encode() + ElementTree.tostring(context)


class _Connection(socketserver.StreamRequestHandler):
    """libiio opens one for attributes, and one more for each buffer."""

    disable_nagle_algorithm = True

    def handle(self):
        self.buffer = None
        try:
            for line in self.rfile:
                command, *words = line.decode().split() or ["NOTHING"]
                if command == "EXIT" or not self.server.antenna.is_plugged_in:
                    return
                getattr(self, f"on_{command.lower()}", lambda *_: self.reply(-errno.EINVAL))(*words)
        except OSError:
            pass
        finally:
            self.server.busy.discard(self.buffer)

    def reply(self, number, body=b""):
        self.wfile.write(b"%d\n" % number + body)

    def on_nothing(self):
        pass

    def on_version(self):
        self.wfile.write(b"0.25.emulate\n")

    def on_print(self):
        xml = self.server.description()
        self.reply(len(xml), xml + b"\n")

    def on_timeout(self, _):
        self.reply(0)

    def on_set(self, device, _, depth):
        self.server.depths[device] = int(depth)
        self.reply(0)

    def on_read(self, *key):
        value = self.server.read(key)
        self.reply(-errno.ENOENT) if value is None else self.reply(len(value), value.encode() + b"\n")

    def on_write(self, *words):
        value = self.rfile.read(int(words[-1])).decode().strip("\0\n")
        self.reply(self.server.write(words[:-1], value) or int(words[-1]))

    def on_open(self, device, size, mask):
        if device in self.server.busy:
            return self.reply(-errno.EBUSY)
        self.server.busy.add(device)
        self.buffer, self.size, self.mask, self.end = device, int(size), mask.encode(), None
        start = self.server.antenna.tick()
        self.filling = deque(start + self.size * np.arange(self.server.depths[device]))
        return self.reply(0)

    def on_close(self, _):
        self.server.busy.discard(self.buffer)
        self.buffer = None
        self.reply(0)

    def on_readbuf(self, *_):
        server, antenna = self.server, self.server.antenna
        self._stall()
        start = int(self.filling.popleft())
        antenna.wait_for(start + self.size, server.usb_delay_s())
        # The block that was just handed over goes back in the queue. If the queue ran dry, samples are lost.
        following = int(self.filling[-1]) + self.size
        if antenna.tick() > following:
            server.flags[ADC], following = server.flags[ADC] | OVERFLOW, antenna.tick()
        self.filling.append(following)
        counts = (antenna.capture(start, self.size) >> 4).astype("<i2").tobytes()
        self.reply(len(counts), self.mask + b"\n" + counts)

    def on_writebuf(self, _, length):
        server, antenna = self.server, self.server.antenna
        self.reply(0)
        counts = np.frombuffer(self.rfile.read(int(length)), "<i2") & ~15  # the converter has 12 bits
        self._stall()
        arrival = antenna.tick() + int(server.usb_delay_s() * antenna.rate_hz)
        if self.end is not None and arrival > self.end:
            server.flags[DAC] |= UNDERFLOW
        start = max(arrival, self.end or 0)
        self.end = start + len(counts) // 2
        antenna.radiate(start, (counts / np.float32(2**15)).view(np.complex64))
        antenna.wait_for(self.end - (server.depths[DAC] - 1) * self.size)
        self.reply(int(length))

    def _stall(self):
        stall_s, self.server.stall_s[self.buffer] = self.server.stall_s[self.buffer], 0.0
        self.server.antenna.wait_for(self.server.antenna.tick(), stall_s)
