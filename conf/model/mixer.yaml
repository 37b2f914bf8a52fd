# RMMLP with a static MLP-Mixer block in place of DMMLP.
defaults:
  - rmmlp
  - _self_

static_mixer: true
