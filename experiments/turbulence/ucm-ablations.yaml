description: Ablations and baselines on UC Merced at 3% in clear air, each with the same data, augmentation and 20 epochs.
base: ucm-hybrid
parameters:
  trainer.max_epochs: {value: 20}
  data.val_fraction: {value: 0}
variants:
  Hybrid-CTNet: {}
  Hybrid-CTNet, lr 0.0005: {model.lr: 0.0005}
  convolution blocks only: {model.network.blocks: convolution}
  transformer blocks only: {model.network.blocks: transformer, model.lr: 0.0005}  # it diverges at 0.002
  fixed patterns: {model.pattern_lr: 0}
  SGD: {model.optimizer: sgd, model.lr: 0.03, model.pattern_lr: 0.03}
  image-free ViT: {model.network: ViT, model.lr: 0.0005}
  DGI + MobileNetV3: {base: ucm-dgi}
  DGI + ViT: {base: ucm-dgi, model.network: ViT, model.lr: 0.0005}
  DCT + CNN: {base: ucm-cnn}
