# model.architecture takes any of smp's: unetplusplus, fpn, deeplabv3plus, segformer...
name: smp
size: 256
pretrained: true
architecture: unet
encoder: tu-resnet34.a1_in1k
