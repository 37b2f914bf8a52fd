name: rmmlp
size: 192
pretrained: true
encoder: tu-efficientnet_b0.ra_in1k
widths: [32, 48, 64, 128]  # At strides 4, 8, 16 and 32.
kernels: [3, 5, 7]  # Of MEEMLP's branches.
pieces: 3  # Of the Rolling-MLP's channels.
rank: 16  # Of the Burger's factorisation.
updates: 6
meemlp: true
dmmlp: true
dsff: true
burger: true
detail: true  # A head at stride 2, which the paper lacks.
