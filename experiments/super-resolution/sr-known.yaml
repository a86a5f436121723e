description: Fine-tunes the model of sr-levels for one known level. Give its checkpoint as --start_from.
base: sr-compact
metric: {name: test/psnr, goal: maximize}
parameters:
  data.level: {value: medium}
  model.adversarial_share: {value: 0}
  model.lr: {value: 0.0005}
  trainer.max_epochs: {value: 25}
evaluate:
  data.test_set: {values: [Set5, Set14]}
