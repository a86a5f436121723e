# For a real bench with 64 x 64 Walsh patterns in zigzag order. Best started from a trained sr-compact.
base: sr-compact
model:
  init_args:
    patterns:
      init_args: {size: 64, order: zigzag}
    adversarial_share: 0
    lr: 0.0005
data:
  init_args:
    size: 256
    camera: {sampling_rate: 0.0625}
trainer:
  max_epochs: 20
