# Zhang et al., for a GPU: the full U²-Net at 128 px, trained at 0.39% and 1.56% only.
model:
  class_path: spilab.tasks.SaliencyDetector
  init_args:
    patterns:
      class_path: spilab.physics.Fourier
      init_args:
        size: ${data.init_args.size}
    network:
      class_path: spilab.models.U2Net
      init_args: {variant: full}
    blank_share: 0
    lr: 0.001
    weight_decay: 0
    schedule: constant
data:
  class_path: spilab.datamodules.DUTS
  init_args:
    size: 128
    batch_size: 12
    val_fraction: 0
    test_set: ECSSD
    camera: {scheme: four_step, sampling_rate: [0.0039, 0.0156], rate_steps: 2}
trainer:
  max_steps: 600000
  precision: ${fastest_precision:}
