description: One model for every rate. It trains on random prefixes of its patterns, which orders them by importance.
base: mnist-mlp
parameters:
  set: {values: [Fashion-MNIST, MNIST]}
  # The last patterns are seldom shown, so there are a quarter more than the highest rate needs.
  measurements: {value: 98}
  data.camera.sampling_rate: {value: [0.007, 0.125]}
  model.pattern_lr: {value: 0.03}
  trainer.max_epochs: {value: 80}
  data.val_fraction: {value: 0}
evaluate:
  sampling_rate: {values: [0.01, 0.03, 0.05, 0.1]}
variants:
  Fashion-MNIST: {base: fashion-mlp, data.augment.shift: 0.025, model.network.dropout: 0}
  MNIST: {data.augment: {rotate_deg: 6, zoom: [0.95, 1.05], shift: 0.02}}
