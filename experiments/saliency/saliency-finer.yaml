description: Continues the model of saliency-rates on the full 128 px grid. Give its checkpoint as --start_from.
base: saliency-resnet
metric: {name: test/max_f, goal: maximize}
parameters:
  model.front_end.side: {value: 128}
  model.lr: {value: 0.001}
  trainer.max_epochs: {value: 6}
evaluate:
  sampling_rate: {values: [0.0039, 0.0156, 0.0625, 0.25, 1.0]}
