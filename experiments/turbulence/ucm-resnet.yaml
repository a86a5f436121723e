# Fixed low-frequency patterns, their adjoint as the first layer, and a ResNet-18 that starts from ImageNet weights.
base: ucm-cnn
model:
  init_args:
    front_end:
      init_args: {side: 64}
    network:
      class_path: spilab.models.Pretrained
    symmetric: true
    lr: 0.003
data:
  init_args:
    augment: {zoom: [0.9, 1.25]}
trainer:
  max_epochs: 30
