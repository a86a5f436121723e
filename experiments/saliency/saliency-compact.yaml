# One model for every rate: the inverse FFT on a 32 px grid, and a compact U²-Net from random weights.
model:
  class_path: spilab.tasks.SaliencyDetector
  init_args:
    patterns:
      class_path: spilab.physics.Fourier
      init_args:
        size: ${data.init_args.size}
    front_end:
      class_path: spilab.models.Backprojection
      init_args: {side: 32}
    network:
      class_path: spilab.models.U2Net
      init_args: {variant: compact}
    lr: 0.004
    weight_decay: 0.05
data:
  class_path: spilab.datamodules.DUTS
  init_args:
    size: 128
    batch_size: 32
    val_fraction: 0.05
    test_set: ECSSD
    camera: {scheme: four_step, sampling_rate: [0.003, 1.0]}
    augment: {rotate_deg: 10, zoom: [0.9, 1.25], shift: 0.08, flip: true, background: mirror}
trainer:
  max_epochs: 6
  check_val_every_n_epoch: 6
  precision: ${fastest_precision:}
