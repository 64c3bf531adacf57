# The KLT against the block DCT, and eigenspace against Fisher space in changing light.
# To use your own pictures, copy this file, name them in it and give it to `texsynth run`.
jobs:
  - task: klt
    images: ['sample:hawa_mahal', 'sample:camera', 'sample:brick']
    window: 8
    steps: [4, 8, 16, 32, 64]  # Of the quantiser, in 8-bit levels.
    people: 40  # Faces from scikit-image's lfw_subset.
    lights: 8  # Simulated, for each face.
    output: ../outputs/klt
