"""Drawing what real photos hold and the training sets lack."""
