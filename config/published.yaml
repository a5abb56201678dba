# Figures from the papers, shown beside ours as context.

antineutron:
  paper: H. Yu et al., Vision Calorimeter for High-Energy Particle Detection
  note: >-
    for 100,000 real test events: clustering from the paper's Table III, and the full-size ViC
    trained from scratch on 886,343 events from its Table IV
  metrics:
    clustering: {mab_deg: 17.31}
    vic: {mab_deg: 9.51, mre_pct: 21.88}
