"""From the trained network to the calibrated model that predicts."""
