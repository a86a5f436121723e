description: BSDS500 to Set5 at the medium level. The compact generator after a short L1 training, blind to the level.
base: sr-compact
metric: {name: test/psnr, goal: maximize}
parameters:
  model.adversarial_share: {value: 0}
  model.generator.blocks: {value: 1}
  trainer.max_epochs: {value: 60}
evaluate:
  data.level: {value: medium}
