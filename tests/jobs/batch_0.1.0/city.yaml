# record.jsonl beside this file is what texsynth 0.1.0 wrote for it.
jobs:
  - {task: fill, input: in/, mask: masks/, source: 'in/*.bmp', quality: draft, output: filled/}
  - {task: fill, input: in/a.bmp, mask: masks/a.bmp, invert_mask: false, grow: 1, also: near.bmp,
     corners: '2,3 90,4 92,60 3,61', output: alone.png}
  - {task: super-resolve, input: filled/, source: near.bmp, scale: 2, quality: draft,
     output: sharp/, confidence: sure/}
  - {task: synthesize, input: in/, size: 80x64, tileable: x, seed: 3, output: grown/}
  - {task: basis, input: in/a.bmp, window: 4, components: 3, output: basis.png}
  - {task: super-resolve, input: own/, scale: 2, quality: draft, output: own/, overwrite: true}
