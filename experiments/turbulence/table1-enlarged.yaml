description: The 1% cells of Table 1 on images enlarged to 128 px, which makes them 164 coefficients and not 8.
base: mnist-mlp
parameters:
  network: {values: [MLP, Hybrid-CTNet]}
  data: {values: [MNIST, FashionMNIST]}
  data.size: {value: 128}
  sampling_rate: {value: 0.01}
  model.patterns.macropixel: {value: 4}
  data.val_fraction: {value: 0}
variants:
  MLP: {trainer.max_epochs: 10, data.augment: {rotate_deg: 3, zoom: [0.97, 1.03], shift: 0.03}}
  Hybrid-CTNet: {base: mnist-hybrid, trainer.max_epochs: 3}
