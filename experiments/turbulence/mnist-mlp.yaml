# Learned patterns and a wide MLP.
model:
  class_path: spilab.tasks.Classifier
  init_args:
    patterns:
      class_path: spilab.physics.Learned
      init_args:
        size: ${data.init_args.size}
        rate: 0.03
    network:
      class_path: spilab.models.MLP
      init_args: {hidden: [512, 512, 512]}
    lr: 0.004
    weight_decay: 0.05
    label_smoothing: 0.05
data:
  class_path: spilab.datamodules.MNIST
  init_args:
    size: 28
    batch_size: 256
    augment: {rotate_deg: 10, zoom: [0.9, 1.1], shift: 0.05}
trainer:
  max_epochs: 50
  check_val_every_n_epoch: 10
  precision: ${fastest_precision:}
