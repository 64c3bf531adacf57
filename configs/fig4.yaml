# Figure 4: angles to the true subspaces. Panels a and b show the first picture.
# To use your own pictures, copy this file, name them in it and give it to `texsynth run`.
jobs:
  - task: fig4
    images:  # Stand-ins, at the sizes of the paper's pictures.
      - {file: 'sample:motorcycle_left', size: 390x300}  # Traffic
      - {file: 'sample:ihc', size: 64x64}  # Scales
      - {file: 'sample:grass', size: 120x120}  # Grass
      - {file: 'sample:chelsea', size: 128x128}  # Leopard
      - {file: 'sample:hawa_mahal', size: 150x180}  # Crowd
      - {file: 'sample:coffee', size: 256x256}  # Gecko
      - {file: 'sample:astronaut', size: 256x256}  # Lena
      - {file: 'sample:text', size: 256x256}  # Text
      - {file: 'sample:aula_palatina', size: 306x208}  # Windows
      - {file: 'sample:rocket', size: 360x240}  # Ropes
      - {file: 'sample:colosseum', size: 865x190}  # Building
    window: 16
    components: 25
    ratio: 1.2  # Eigenvalues closer than this share a subspace.
    top: 10  # The vectors that panel c compares.
    output: ../outputs/fig4
