# The scale of Liu et al., for a GPU: 128 to 512 px, DIV2K and Flickr2K with a tenth held out, 100,000 iterations.
model:
  class_path: spilab.tasks.SuperResolver
  init_args:
    patterns:
      class_path: spilab.physics.Hadamard
      init_args: {size: 128, order: cake_cutting}
    crop: 64
    adversarial_share: 0.5
    lr: 0.0002
data:
  class_path: spilab.datamodules.DF2K
  init_args: {size: 512, batch_size: 12, test_fraction: 0.1, val_fraction: 0.01, workers: 4}
trainer:
  max_steps: 100000
  check_val_every_n_epoch: 10
  precision: ${fastest_precision:}
