description: One compact U²-Net from random weights, trained on DUTS-TR across rates and tested on ECSSD at five.
base: saliency-compact
metric: {name: test/max_f, goal: maximize}
parameters:
  trainer.max_epochs: {value: 4}
evaluate:
  sampling_rate: {values: [0.0039, 0.0156, 0.0625, 0.25, 1.0]}
