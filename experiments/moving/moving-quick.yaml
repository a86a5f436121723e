description: 33 learned binary patterns, differential, with the lamp. Accuracy on still digits, and on 1,000 passes at the highest speed.
base: moving-learned
metric: {name: test/pass_accuracy, goal: maximize}
parameters:
  measurements: {value: 33}
  data.val_fraction: {value: 0}
  trainer.max_epochs: {value: 45}
evaluate:
  conditions: {values: ["lamp, 6.626 m/s"]}
variants:
  lamp, 6.626 m/s:
    data.camera.illumination: {ambient: 70, hum: 30}
    data.camera.motion: null
    data.camera.random_start: false
    data.stream.motion: {speed_px_per_exposure: 0.21, radius_px: 112}
