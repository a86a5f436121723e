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
    augment: {rotate_deg: 8, zoom: [0.92, 1.08], shift: 0.02}
    camera:
      motion: {speed_px_per_exposure: [0, 0.23], offset_px: [-4, 4], step_px: 3}
      illumination: {ambient: [0, 100], hum: [0, 40]}
      random_start: true
trainer:
  max_epochs: 15
  precision: ${fastest_precision:}
