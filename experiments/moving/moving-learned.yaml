# Binary patterns, learned through the motion and the lamp.
base: moving-dst
model:
  init_args:
    patterns:
      class_path: spilab.physics.Learned
      init_args: {size: 28, count: 33, binary: true}
