description: Table 2 of Cheng, Liao and Ke. 23 coefficients, trained without noise and tested with salt and pepper on the readings.
base: mnist-hybrid
parameters:
  method: {values: [natural + SVM, Walsh + SVM, cake-cutting + SVM, Hybrid-CTNet]}
  data: {values: [MNIST, FashionMNIST]}
  measurements: {value: 23}
  data.val_fraction: {value: 0}
evaluate:
  data.camera.detector.salt_and_pepper: {values: [0, 0.1, 0.13, 0.15]}
variants:
  natural + SVM: {base: mnist-svm, model.patterns.order: natural}
  Walsh + SVM: {base: mnist-svm, model.patterns.order: sequency}
  cake-cutting + SVM: {base: mnist-svm}
  Hybrid-CTNet: {}
