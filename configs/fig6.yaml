# Figure 6: distances to nearest neighbours found in PCA space, and their joint ranks.
# To use your own pictures, copy this file, name them in it and give it to `texsynth run`.
jobs:
  - task: fig6
    images:  # Stand-ins, at the sizes of the paper's pictures.
      - {file: 'sample:motorcycle_left', size: 390x300}  # Traffic
      - {file: 'sample:astronaut', size: 256x256}  # Lena
      - {file: 'sample:chelsea', size: 128x128}  # Leopard
      - {file: 'sample:ihc', size: 64x64}  # Scales
    window: 16
    components: 25
    neighbours: 10
    apart: 1  # Raise it to rule out neighbours that are the query, slightly shifted.
    queries: 2000  # Windows drawn at random from each picture.
    output: ../outputs/fig6
