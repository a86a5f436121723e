description: The compact model beside the same generator trained without degradations, as GAN-SRSPI is, at each level.
base: sr-compact
metric: {name: test/psnr, goal: maximize}
parameters:
  training: {values: [blind, without degradations]}
evaluate:
  data.test_set: {values: [Set5, Set14]}
  data.level: {values: [clean, mild, medium, severe]}
variants:
  blind: {}
  without degradations: {data.level: clean, model.adversarial_share: 0}
