# Figure 5: the error of reconstructing every window from its leading components.
# To use your own pictures, copy this file, name them in it and give it to `texsynth run`.
jobs:
  - task: fig5
    images:  # Stand-ins, at the sizes of the paper's pictures.
      - {file: 'sample:motorcycle_left', size: 390x300}  # Traffic
      - {file: 'sample:astronaut', size: 256x256}  # Lena
      - {file: 'sample:chelsea', size: 128x128}  # Leopard
      - {file: 'sample:ihc', size: 64x64}  # Scales
    window: 16
    components: 25
    output: ../outputs/fig5
