# Fixed low-frequency patterns, their adjoint as the first layer, and a small CNN.
model:
  class_path: spilab.tasks.Classifier
  init_args:
    patterns:
      class_path: spilab.physics.DCT
      init_args:
        size: ${data.init_args.size}
        rate: 0.03
    front_end:
      class_path: spilab.models.Backprojection
      init_args: {side: 24}
    network:
      class_path: spilab.models.ConvNet
      init_args: {channels: [48, 96, 128]}
    lr: 0.004
    weight_decay: 0.05
    label_smoothing: 0.1
data:
  class_path: spilab.datamodules.UCMerced
  init_args:
    size: 128
    batch_size: 32
    augment: {rotate_deg: 180, zoom: [0.9, 1.4], shift: 0.12, flip: true, contrast: 0.2, background: mirror}
trainer:
  max_epochs: 60
  check_val_every_n_epoch: 10
  precision: ${fastest_precision:}
