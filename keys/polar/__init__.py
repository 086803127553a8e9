"""Polar codes for Slepian-Wolf coding: Alice discloses part of her bits' transform, Bob finds the rest."""

from .code import PolarCode, transform

__all__ = ["PolarCode", "transform"]
