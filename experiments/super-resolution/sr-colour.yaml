# Colour from one detector: Hadamard-Bayer patterns, in an order that keeps the colour when not all are shown.
base: sr-compact
model:
  init_args:
    patterns:
      class_path: spilab.physics.Bayer
      init_args:
        patterns:
          class_path: spilab.physics.Hadamard
          init_args: {size: 128, order: bayer}
data:
  init_args: {channels: 3}
