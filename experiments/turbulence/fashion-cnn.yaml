# Learned patterns, their adjoint as the first layer, and a small CNN. It beats the MLP once there are enough coefficients.
base: fashion-mlp
model:
  init_args:
    front_end:
      class_path: spilab.models.Backprojection
    network:
      class_path: spilab.models.ConvNet
      init_args: {map_side: 14}
    pattern_lr: 0.003
trainer:
  max_epochs: 20
