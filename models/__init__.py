"""What runs on each frame of probes. So far: the feature generators."""

from .features import BUILT_IN_FEATURES, Feature, csi_power, product_power, rssi_power, two_way_product

__all__ = ["BUILT_IN_FEATURES", "Feature", "csi_power", "product_power", "rssi_power", "two_way_product"]
