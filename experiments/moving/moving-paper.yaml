# The paper's recipe: dithered DST patterns and its network, trained without noise on still digits turned about the disk's axis.
model:
  class_path: spilab.tasks.Classifier
  init_args:
    patterns:
      class_path: spilab.physics.Dithered
      init_args:
        patterns:
          class_path: spilab.physics.DST
          init_args: {size: 28, count: 33}
        upsample: 24
    network:
      class_path: spilab.models.Conv1dMLP
    lr: 0.001
    weight_decay: 0
    schedule: constant
data:
  class_path: spilab.datamodules.MNIST
  init_args:
    batch_size: 256
    camera:
      # 4 degrees either way at 112 px
      motion: {offset_px: [-7.82, 7.82], radius_px: 112}
trainer:
  max_epochs: 70
  check_val_every_n_epoch: 10
