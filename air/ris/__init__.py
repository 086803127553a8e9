"""A malicious reconfigurable intelligent surface (RIS) that stands between Alice and Bob.

`RisModel` draws the RIS paper's eqs. 1-4 one exchange at a time, for training and for the study.
`channel.RisChannel` is the surface of a run, which Eve steers.
"""

from .exchanges import Exchanges, RisModel
from .surface import Surface

__all__ = ["Exchanges", "RisModel", "Surface"]
