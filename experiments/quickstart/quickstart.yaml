description: Learned patterns and a small MLP on 6,000 Fashion-MNIST images, at three sampling rates and three turbulence levels.
base: fashion-sample
method: grid
metric: {name: test/accuracy, goal: maximize}
parameters:
  sampling_rate: {values: [0.0025, 0.005, 0.02]}
  turbulence_layers: {values: [0, 10, 100]}
