description: Table 4 of Yao et al., in simulation. The paper's recipe and ours on streams of 1,000 test digits.
base: moving-paper
metric: {name: test/pass_accuracy, goal: maximize}
parameters:
  recipe: {values: [paper, motion-learned, motion-DST]}
  scheme: {values: [differential, direct]}
  measurements: {values: [9, 15, 22, 33]}
  data.val_fraction: {value: 0}
evaluate:
  speed: {values: [0.729 m/s, 1.638 m/s, 4.265 m/s, 6.626 m/s]}
  light: {values: [no lamp, lamp]}
  # So that test/accuracy is that of centred, still digits.
  data.camera.motion: {value: null}
  data.camera.random_start: {value: false}
variants:
  paper: {base: moving-paper}
  motion-DST: {base: moving-dst}
  motion-learned: {base: moving-learned}
  direct: {data.camera.scheme: raw}
  differential: {data.camera.scheme: differential}
  no lamp: {data.camera.illumination: null}
  lamp: {data.camera.illumination: {ambient: 70, hum: 30}}
  0.729 m/s: {data.stream.motion: {speed_px_per_exposure: 0.023, radius_px: 112}}
  1.638 m/s: {data.stream.motion: {speed_px_per_exposure: 0.052, radius_px: 112}}
  4.265 m/s: {data.stream.motion: {speed_px_per_exposure: 0.135, radius_px: 112}}
  6.626 m/s: {data.stream.motion: {speed_px_per_exposure: 0.21, radius_px: 112}}
