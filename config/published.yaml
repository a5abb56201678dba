# Figures from the papers, shown beside ours as context.

antineutron:
  paper: H. Yu et al., Vision Calorimeter for High-Energy Particle Detection
  note: >-
    for 100,000 real test events: clustering from the paper's Table III, and the full-size ViC
    trained from scratch on 886,343 events from its Table IV
  metrics:
    clustering: {mab_deg: 17.31}
    vic: {mab_deg: 9.51, mre_pct: 21.88}

herd:
  paper: >-
    Advanced Particle Classification in Space Calorimetry Using Transformer-Based and Gradient
    Boosting Models
  note: >-
    for HERD's own simulation: XGBoost on 4.3 million events in all, and the full-size Transformer
    on 20,000 of the high band
  metrics:
    low:
      xgboost: {accuracy_pct: 99.19, precision_pct: 99.16, recall_pct: 99.21}
    high:
      xgboost: {accuracy_pct: 99.50, precision_pct: 99.53, recall_pct: 99.47}
      transformer: {accuracy_pct: 94.55, precision_pct: 92.58, recall_pct: 96.81}
  settings:
    transformer:
      "Table 1: searched":
        width: 128, 256, 512
        heads: 4, 8
        layers: 1 to 8
        lr: 1e-05 to 0.001
        patience: 3 to 10
        epochs: 20 to 50
        batch_size: 16, 32, 64
      "Table 2: chosen": {width: 256, heads: 8, layers: 5, lr: 3.05e-5, patience: 6, epochs: 74}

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
