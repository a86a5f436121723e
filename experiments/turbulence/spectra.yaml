description: Figure 9 of Cheng, Liao and Ke. Spectra of patterns learned through 100 layers, beside random binary ones.
base: ucm-hybrid
parameters:
  turbulence_layers: {value: 100}
  data.val_fraction: {value: 0}
variants:
  learned: {}
  random binary: {model.patterns: RandomBinary}
