# Colour from one detector: Hadamard-Bayer patterns.
base: sr-compact
model:
  init_args:
    patterns:
      class_path: spilab.physics.Bayer
      init_args:
        patterns:
          class_path: spilab.physics.Hadamard
          init_args: {size: 128, order: cake_cutting}
data:
  init_args: {channels: 3}
