description: UC Merced at 3%, clear and through 100 layers. Fixed DCT patterns and a small CNN from random weights.
base: ucm-cnn
parameters:
  sampling_rate: {value: 0.03}
  turbulence_layers: {values: [0, 100]}
  data.val_fraction: {value: 0}
