# The classical baseline. Hadamard patterns need a power of two, so the digits are enlarged to 32 px; M is 2.9% of 28 x 28.
model:
  class_path: spilab.tasks.SVMClassifier
  init_args:
    patterns:
      class_path: spilab.physics.Hadamard
      init_args:
        size: ${data.init_args.size}
        count: 23
        order: cake_cutting
data:
  class_path: spilab.datamodules.MNIST
  init_args:
    size: 32
    batch_size: 100
trainer:
  max_epochs: 1
