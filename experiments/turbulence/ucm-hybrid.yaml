# Hybrid-CTNet as published, on learned patterns shared by 16 px blocks.
model:
  class_path: spilab.tasks.Classifier
  init_args:
    patterns:
      class_path: spilab.physics.Learned
      init_args:
        size: ${data.init_args.size}
        rate: 0.03
        block: 16
    network:
      class_path: spilab.models.HybridCTNet
    mixup_alpha: 0.1
    lr: 0.002
    pattern_lr: 0.001
    weight_decay: 0.0001
data:
  class_path: spilab.datamodules.UCMerced
  init_args:
    size: 128
    batch_size: 32
    augment: {rotate_deg: 180, zoom: [0.9, 1.4], shift: 0.12, flip: true, contrast: 0.2, background: mirror}
trainer:
  max_epochs: 30
  check_val_every_n_epoch: 5
  precision: ${fastest_precision:}
