description: Centred still digits under a = 70, b = 30 at 10 kHz, with 33 differential DST coefficients.
base: moving-paper
parameters:
  recipe: {values: [paper, ours]}
  data.camera.motion: {value: null}
  data.camera.rate_hz: {value: 10000}
evaluate:
  data.camera.illumination: {value: {ambient: 70, hum: 30}}
variants:
  paper: {}
  ours:
    base: moving-dst
    model.front_end: Coefficients
    data.camera.random_start: false
    data.augment: {rotate_deg: 10, zoom: [0.9, 1.1], shift: 0.04}
    trainer.max_epochs: 40
