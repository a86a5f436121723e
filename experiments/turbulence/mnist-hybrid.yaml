# Hybrid-CTNet as published, on learned full-field patterns. Its first stage is an eighth of the scene, as at 128 px.
model:
  class_path: spilab.tasks.Classifier
  init_args:
    patterns:
      class_path: spilab.physics.Learned
      init_args:
        size: ${data.init_args.size}
        rate: 0.03
    network:
      class_path: spilab.models.HybridCTNet
      init_args: {side: 4}
    mixup_alpha: 0.1
    lr: 0.002
    weight_decay: 0.0001
data:
  class_path: spilab.datamodules.MNIST
  init_args:
    size: 28
    batch_size: 256
trainer:
  max_epochs: 6
  precision: ${fastest_precision:}
