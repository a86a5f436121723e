description: One model trained across all rates on DUTS-TR, tested on ECSSD at five.
base: saliency-resnet
metric: {name: test/max_f, goal: maximize}
parameters:
  seed: {value: 0}
evaluate:
  sampling_rate: {values: [0.0039, 0.0156, 0.0625, 0.25, 1.0]}
