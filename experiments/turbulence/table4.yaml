description: Table 4 of Cheng, Liao and Ke, whole and at its 300 epochs, for GPUs.
base: ucm-hybrid
parameters:
  set: {values: [NWPU, UC Merced, DOTA]}
  ablation: {values: [convolution blocks only, transformer blocks only, fixed patterns]}
  sampling_rate: {values: [0.03, 0.1, 0.5]}
  turbulence_layers: {values: [0, 10, 100]}
  trainer.max_epochs: {value: 300}
variants:
  UC Merced: {}
  NWPU: {base: nwpu-hybrid}
  DOTA: {data: DOTA, data.voc: VOCdevkit/VOC2007}
  convolution blocks only: {model.network.blocks: convolution}
  transformer blocks only: {model.network.blocks: transformer, model.lr: 0.0005}  # it diverges at 0.002
  fixed patterns: {model.pattern_lr: 0}
