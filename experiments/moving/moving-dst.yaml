# The same patterns, trained through the motion and the lamp, on windows that start anywhere in the sequence.
base: moving-paper
model:
  init_args:
    front_end:
      class_path: spilab.models.TimedCoefficients
    network:
      class_path: spilab.models.MLP
      init_args: {hidden: [384, 384, 256]}
    lr: 0.006
    weight_decay: 0.02
    label_smoothing: 0.05
    schedule: cosine
data:
  init_args:
    camera:
      motion: {speed_px_per_exposure: [0, 0.23], offset_px: [-7, 7], step_px: 2}
      illumination: {ambient: [0, 100], hum: [0, 40]}
      random_start: true
trainer:
  max_epochs: 15
  precision: ${fastest_precision:}
