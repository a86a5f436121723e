description: MNIST at 23 coefficients with salt and pepper on the readings, trained with 5% to 20% of it and without.
base: mnist-mlp
parameters:
  measurements: {value: 23}
  data.val_fraction: {value: 0}
evaluate:
  data.camera.detector.salt_and_pepper: {values: [0, 0.1, 0.13, 0.15]}
variants:
  MLP, clean: {trainer.max_epochs: 30}
  MLP, noisy: {trainer.max_epochs: 50, data.augment: null, data.camera.detector.salt_and_pepper: [0.05, 0.2]}
  Hybrid-CTNet, noisy: {base: mnist-hybrid, data.camera.detector.salt_and_pepper: [0.05, 0.2]}
