description: Hadamard patterns with an SVM on UC Merced at 3% in clear air.
base: mnist-svm
parameters:
  model.patterns.order: {values: [natural, sequency, cake_cutting]}
  data: {value: UCMerced}
  data.size: {value: 128}
  data.batch_size: {value: 10}
  sampling_rate: {value: 0.03}
  data.val_fraction: {value: 0}
