"""What runs on each frame or slot, without torch.

Here are the built-in features and the ONNX runtime. `pilots`, `ris` and `roadside` hold each paper's models,
and `weights` the shipped files.
"""

from .features import BUILT_IN_FEATURES, Feature, csi_power, product_power, rssi_power, two_way_product

__all__ = ["BUILT_IN_FEATURES", "Feature", "csi_power", "product_power", "rssi_power", "two_way_product"]
