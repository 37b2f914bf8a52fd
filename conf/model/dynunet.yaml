name: dynunet
size: 160
pretrained: false
widths: [16, 32, 64, 128, 256]
