description: Our best model for the Fashion-MNIST half of Table 1. Learned patterns with an MLP or a CNN at 28 px, in clear air.
base: fashion-mlp
parameters:
  data.val_fraction: {value: 0}
variants:
  1%: {sampling_rate: 0.01, data.augment.shift: 0.01}
  3%: {sampling_rate: 0.03}
  5%: {sampling_rate: 0.05, data.augment.shift: 0.03}
  10%: {base: fashion-cnn, sampling_rate: 0.1}
