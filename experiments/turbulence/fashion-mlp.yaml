# The model of mnist-mlp on Fashion-MNIST, whose pictures are aligned and so are only shifted a little.
base: mnist-mlp
model:
  init_args:
    network:
      init_args: {dropout: 0.1}
data:
  class_path: spilab.datamodules.FashionMNIST
  init_args:
    size: 28
    batch_size: 256
    augment: {shift: 0.02}
