# Figure 3: each method's covariance matrix, and its leading basis vectors.
# To use your own pictures, copy this file, name them in it and give it to `texsynth run`.
jobs:
  - task: fig3
    images:  # Stand-ins, at the sizes of the paper's pictures.
      - {file: 'sample:hawa_mahal', size: 150x180}  # Crowd
    window: 16
    components: 25
    output: ../outputs/fig3
