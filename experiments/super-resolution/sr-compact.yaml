# 128 to 512 px with a small generator that trains on BSDS500 on a CPU.
model:
  class_path: spilab.tasks.SuperResolver
  init_args:
    patterns:
      class_path: spilab.physics.Hadamard
      init_args: {size: 128, order: cake_cutting}
    generator:
      class_path: spilab.models.RRDBNet
      init_args: {blocks: 2, width: 32, growth: 32, layers: 3, residual_scale: 0.6, upsampling_width: 16}
    discriminator:
      class_path: spilab.models.UNetDiscriminator
      init_args: {features: 16}
    crop: 32
    crops: 2
    adversarial_share: 0.02
    perceptual_stages: 3
    average_decay: 0.998
    realism: 0.5
    lpips: false
    lr: 0.0015
data:
  class_path: spilab.datamodules.BSDS500
  init_args: {size: 512, batch_size: 4, val_fraction: 0.05, test_set: Set5}
trainer:
  max_epochs: 260
  check_val_every_n_epoch: 52
  precision: ${fastest_precision:}
