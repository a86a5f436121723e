description: Colour from one detector with Hadamard-Bayer patterns, after a short L1 training.
base: sr-colour
metric: {name: test/psnr, goal: maximize}
parameters:
  model.adversarial_share: {value: 0}
  model.generator.blocks: {value: 1}
  trainer.max_epochs: {value: 50}
evaluate:
  data.level: {values: [mild, medium, severe]}
