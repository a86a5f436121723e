description: Table 1 of Cheng, Liao and Ke. Hybrid-CTNet on MNIST and Fashion-MNIST at 28 px, in clear air.
base: mnist-hybrid
parameters:
  data: {values: [MNIST, FashionMNIST]}
  sampling_rate: {values: [0.01, 0.03, 0.05, 0.1]}
  data.val_fraction: {value: 0}
