# The baseline that reconstructs first: random binary patterns, differential ghost imaging, then MobileNetV3.
base: ucm-hybrid
model:
  init_args:
    patterns:
      class_path: spilab.physics.RandomBinary
      init_args:
        size: ${data.init_args.size}
        rate: 0.03
    front_end:
      class_path: spilab.models.GhostImage
      init_args: {side: 64}
    network:
      class_path: spilab.models.MobileNetV3
