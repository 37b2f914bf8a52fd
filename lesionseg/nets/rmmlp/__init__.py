"""RMMLP (Ji et al., 2023), one file per block of the paper."""

from lesionseg.nets.rmmlp.model import RMMLP

__all__ = ["RMMLP"]
