# Figure 7: super-resolution of a facade, and hole filling. Boxes are [left, top, width, height].
# The paper's own pictures are not available: these are Hawa Mahal and scikit-image's brick.
# To use your own pictures, copy this file, name them in it and give it to `texsynth run`.
jobs:
  - task: fig7
    facade: 'sample:hawa_mahal'
    crop: [270, 160, 544, 404]
    source: [20, 0, 202, 402]  # The only part of the crop that is known sharp.
    zoom: [320, 100, 200, 148]  # The part of the crop that is shown close up.
    scale: 4
    texture: {file: 'sample:brick', size: 400x300}
    hole: [140, 100, 120, 100]
    window: 32  # The paper's patches. The tasks' own defaults run beside them.
    components: 25  # Of the timed projection.
    output: ../outputs/fig7
