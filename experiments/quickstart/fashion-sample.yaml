# Learned patterns and a small MLP on the bundled Fashion-MNIST sample.
model:
  class_path: spilab.tasks.Classifier
  init_args:
    patterns:
      class_path: spilab.physics.Learned
      init_args:
        size: ${data.init_args.size}
        rate: 0.1
    network:
      class_path: spilab.models.MLP
    lr: 0.005
    label_smoothing: 0.1
data:
  class_path: spilab.datamodules.FashionSample
  init_args:
    size: 28
    batch_size: 128
trainer:
  max_epochs: 20
  check_val_every_n_epoch: 5
