# Table 1: the time that covariance and projection take, by each method.
# To use your own pictures, copy this file, name them in it and give it to `texsynth run`.
jobs:
  - task: table1
    images:  # Stand-ins, at the sizes of the paper's pictures.
      - {file: 'sample:ihc', size: 64x64}  # Scales
      - {file: 'sample:grass', size: 120x120}  # Grass
      - {file: 'sample:chelsea', size: 128x128}  # Leopard
      - {file: 'sample:hawa_mahal', size: 150x180}  # Crowd
      - {file: 'sample:coffee', size: 256x256}  # Gecko
      - {file: 'sample:astronaut', size: 256x256}  # Lena
      - {file: 'sample:text', size: 256x256}  # Text
      - {file: 'sample:aula_palatina', size: 306x208}  # Windows
      - {file: 'sample:rocket', size: 360x240}  # Ropes
      - {file: 'sample:motorcycle_left', size: 390x300}  # Traffic
      - {file: 'sample:colosseum', size: 865x190}  # Building
    window: 16
    components: 25
    repeats: 3
    output: ../outputs/table1
