# One model for every rate: the inverse FFT on a 96 px grid, and a feature pyramid on an ImageNet ResNet-18.
base: saliency-compact
model:
  init_args:
    front_end:
      init_args: {side: 96}
    network:
      class_path: spilab.models.FeaturePyramid
    overlap_weight: 1.0
    lr: 0.003
trainer:
  max_epochs: 24
