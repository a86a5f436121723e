description: Our best model for the MNIST half of Table 1. Learned patterns and an MLP at 28 px, in clear air.
base: mnist-mlp
parameters:
  data.val_fraction: {value: 0}
variants:
  # Eight coefficients cannot absorb as much augmentation.
  1%: {sampling_rate: 0.01, data.augment: {rotate_deg: 6, zoom: [0.95, 1.05], shift: 0.02}}
  3%: {sampling_rate: 0.03}
  5%: {sampling_rate: 0.05}
  10%: {sampling_rate: 0.1}
