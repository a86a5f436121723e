description: Our best model on UC Merced and NWPU at 3%. Fixed DCT patterns and a ResNet-18 pretrained on ImageNet.
base: ucm-resnet
parameters:
  set: {values: [UC Merced, NWPU]}
  turbulence_layers: {values: [0, 10, 100]}
  data.val_fraction: {value: 0}
variants:
  UC Merced: {}
  NWPU: {base: nwpu-resnet}
