description: Table 5 of Cheng, Liao and Ke, for GPUs. SGD against AdamW on DOTA, whose figures in Table 3 its values match.
base: ucm-hybrid
parameters:
  optimiser: {values: [SGD, AdamW]}
  sampling_rate: {values: [0.03, 1]}
  turbulence_layers: {values: [0, 10]}
  data: {value: DOTA}
  data.voc: {value: VOCdevkit/VOC2007}
  trainer.max_epochs: {value: 300}
variants:
  SGD: {model.optimizer: sgd, model.lr: 0.03, model.pattern_lr: 0.03}
  AdamW: {}
