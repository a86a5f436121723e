description: One model for every rate. It trains on random prefixes of 78 patterns, which orders them by importance.
base: mnist-mlp
parameters:
  set: {values: [MNIST, Fashion-MNIST]}
  measurements: {value: 78}
  data.camera.sampling_rate: {value: [0.008, 0.1]}
  trainer.max_epochs: {value: 70}
evaluate:
  sampling_rate: {values: [0.01, 0.03, 0.05, 0.1]}
variants:
  MNIST: {data.augment: {rotate_deg: 6, zoom: [0.95, 1.05], shift: 0.02}}
  Fashion-MNIST: {base: fashion-mlp, data.augment.shift: 0.015}
