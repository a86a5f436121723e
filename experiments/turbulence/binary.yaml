description: Binary learned patterns, with the recipes of table1-mnist and table1-fashion.
base: mnist-mlp
parameters:
  model.patterns.binary: {value: true}
  data.val_fraction: {value: 0}
variants:
  MNIST, 1%: {sampling_rate: 0.01, data.augment: {rotate_deg: 6, zoom: [0.95, 1.05], shift: 0.02}}
  MNIST, 3%: {sampling_rate: 0.03}
  Fashion-MNIST, 1%: {base: fashion-mlp, sampling_rate: 0.01, data.augment.shift: 0.01}
  Fashion-MNIST, 3%: {base: fashion-mlp, sampling_rate: 0.03}
