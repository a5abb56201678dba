# Figures from the papers, shown beside ours as context.

antineutron:
  paper: H. Yu et al., Vision Calorimeter for High-Energy Particle Detection
  note: >-
    for 100,000 real test events: clustering from the paper's Table III, and the full-size ViC
    trained from scratch on 886,343 events from its Table IV
  metrics:
    clustering: {mab_deg: 17.31}
    vic: {mab_deg: 9.51, mre_pct: 21.88}

jets:
  paper: N. Bhandari, DeepFALCON, Optimal Transport in High Energy Physics
  note: >-
    for the ML4SCI jets, which are not ours. Its losses are those of the last training epoch. Its
    test AUC came from a reshuffle of jets that it had mostly trained on, so compare our test AUC
    with its validation AUC
  metrics:
    vae: {loss: 0.0422}
    graphsage: {validation_auc: 0.7255, auc: 0.7443}
    mnist_swd: {recon_loss: 0.0219, swd: 0.0950, generator_swd: 0.0924}
    swd: {recon_loss: 0.1566, swd: 0.3173, generator_swd: 0.1771}
