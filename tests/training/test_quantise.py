import numpy as np

from lesionseg.training.export.quantise import round_kernels


def test_rounding_keeps_each_kernels_sum_and_cannot_overflow_without_vnni():
    weights = np.random.default_rng(0).uniform(-64, 64, (8, 8, 3, 3))
    rounded = round_kernels(weights)
    assert np.abs(rounded - weights).max() < 1
    assert np.abs((rounded - weights).sum((2, 3))).max() <= 0.5
    assert 2 * 255 * int(np.abs(round_kernels(weights * 1.5)).max()) < 2**15
