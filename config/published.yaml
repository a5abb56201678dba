# Figures from the papers, shown beside ours as context, and the claims that the report judges.

antineutron:
  paper: H. Yu et al., Vision Calorimeter for High-Energy Particle Detection
  note: >-
    for 100,000 real test events, after training on 886,343. That of ViC is the paper's from
    scratch; its other networks on images started from ImageNet, and so did its 9.32° and 21.48%
  metrics:
    # Table III, but for vic, which is Table IV's from scratch.
    clustering: {mab_deg: 17.31}
    set_transformer: {mab_deg: 24.91, mre_pct: 32.30}
    efn: {mab_deg: 21.24, mre_pct: 35.62}
    particlenet: {mab_deg: 15.12, mre_pct: 30.75}
    part: {mab_deg: 25.88, mre_pct: 34.60}
    retinanet: {mab_deg: 9.37, mre_pct: 22.28}
    mask_rcnn: {mab_deg: 11.95, mre_pct: 31.99}
    dino: {mab_deg: 10.24, mre_pct: 22.20}
    sfnet: &sfnet {mab_deg: 12.87, mre_pct: 22.04}
    vic: &vic {mab_deg: 9.51, mre_pct: 21.88}
    # Table II.
    sfnet_resnet: {mab_deg: 24.71, mre_pct: 31.58}
    sfnet_convnext: {mab_deg: 14.70, mre_pct: 23.90}
    sfnet_swin: {mab_deg: 15.50, mre_pct: 23.35}
    sfnet_vheat: {mab_deg: 13.07, mre_pct: 22.11}
    sfnet_short: *sfnet
    # Table IV.
    vic_resnet: {mab_deg: 14.07, mre_pct: 37.80}
    vic_convnext: {mab_deg: 10.08, mre_pct: 22.97}
    vic_swin: {mab_deg: 10.73, mre_pct: 23.47}
    vic_vheat: {mab_deg: 9.69, mre_pct: 22.41}
    vic_short: *vic
    vic_resnet_pretrained: {mab_deg: 11.95, mre_pct: 34.71}
    vic_convnext_pretrained: {mab_deg: 10.04, mre_pct: 22.47}
    vic_swin_pretrained: {mab_deg: 10.27, mre_pct: 22.40}
    vic_vheat_pretrained: {mab_deg: 9.50, mre_pct: 21.63}
    vic_pretrained: {mab_deg: 9.32, mre_pct: 21.48}
    # Tables V to VII, each of which also has vic_pretrained.
    vic_head_convolution: {mab_deg: 9.39, mre_pct: 21.58}
    vic_head_attention: {mab_deg: 9.36, mre_pct: 21.54}
    vic_head_hco: {mab_deg: 9.36, mre_pct: 21.53}
    vic_layers_0: {mab_deg: 9.36, mre_pct: 21.59}
    vic_layers_1: {mab_deg: 9.35, mre_pct: 21.56}
    vic_layers_3: {mab_deg: 9.40, mre_pct: 21.52}
    vic_layers_4: {mab_deg: 9.42, mre_pct: 21.65}
    vic_box_5x: {mab_deg: 9.40, mre_pct: 21.58}
    vic_box_15x: {mab_deg: 9.52, mre_pct: 21.42}
    vic_box_40px: {mab_deg: 9.42, mre_pct: 21.56}
    vic_box_80px: {mab_deg: 9.40, mre_pct: 21.49}
    vic_box_120px: {mab_deg: 9.49, mre_pct: 21.38}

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

# docs/results.md explains these keys and the rule. No verdict uses `published`.
claims:
  custom: {title: Your calorimeter}
  antineutron:
    title: Anti-neutrons in BESIII (ViC)
    simulated: J/ψ → p π⁻ n̄ in Geant4, with BESIII's crystals and a simplified detector around them.
    published_scale: 986,343 real events, and a ViC of about 60 million parameters.
    cannot_show: >-
      The errors on real events. The simulation was shaped on 100 published ones, so a result on
      those is a check of sense, not an independent test.
    theirs:
      - claim: ViC finds the direction better than clustering.
        where: Table III
        published: 9.32° against 17.31°
        model: vic
        metric: mab_deg
        against: [clustering]
        below: 0
      - claim: ViC nearly halves clustering's error.
        where: Abstract and Table IV
        published: a ratio of 0.54, and of 0.55 when trained from scratch as ours is
        model: vic
        metric: mab_deg
        against: [clustering]
        ratio: true
        below: 0.55
      - claim: ViC's confidence picks out the better directions.
        where: Figure 9a
        published: from 9.32° for all events down to 1.8°
        model: vic
        metric: confident_mab_deg
        against: [{metric: mab_deg, name: all events}]
        below: 0
      - claim: ViC measures the momentum.
        where: Section V-B2
        published: 21.48%
        model: vic
        metric: mre_pct
        against: [constant]
        below: 0
        note: The paper has no baseline for it; ours is the best constant.
      - claim: Its momentum is unbiased.
        where: Figure 9b
        published: a band that follows the diagonal
        model: vic
        metric: momentum_slope
        above: 0.8
        note: The diagonal has a slope of 1. The bound is ours.
      - claim: What ViC learns carries over to other decays.
        where: Section III-A
        published: an aim, with no figure
        sample: no_partners
        model: vic
        metric: mab_deg
        against: [clustering]
        below: 0
        note: Tested on the n̄ alone, with no trace of the p and π⁻.
      - claim: ViC finds the direction better than particle physics' networks.
        where: Table III
        published: 9.32° against 24.91°, 21.24°, 15.12° and 25.88°
        model: vic
        metric: mab_deg
        against: &hit_networks [set_transformer, efn, particlenet, part]
        below: 0
        seeds: &seeds [vic_short, vic_short_seed_1, vic_short_seed_2]
      - claim: It finds the momentum better than they do.
        where: Table III
        published: 21.48% against 32.30%, 35.62%, 30.75% and 34.60%
        model: vic
        metric: mre_pct
        against: *hit_networks
        below: 0
        seeds: *seeds
      - claim: ViC finds the direction better than other object detectors.
        where: Table III
        published: 9.32° against 9.37°, 11.95° and 10.24°
        model: vic
        metric: mab_deg
        against: &detectors [retinanet, mask_rcnn, dino]
        below: 0
        seeds: *seeds
      - claim: It finds the momentum better than they do.
        where: Table III
        published: 21.48% against 22.28%, 31.99% and 22.20%
        model: vic
        metric: mre_pct
        against: *detectors
        below: 0
        seeds: *seeds
      - claim: Detecting a box beats regressing the direction, as SFNet does.
        where: Table III
        published: 9.32° against 12.87°
        model: vic
        metric: mab_deg
        against: [sfnet]
        below: 0
        seeds: *seeds
      - claim: SFNet finds the direction better than clustering.
        where: Table II
        published: 12.87° against 17.31°
        model: sfnet
        metric: mab_deg
        against: [clustering]
        below: 0
      - claim: vHeatK is the best backbone.
        where: Table IV
        published: 9.51° against 14.07°, 10.08°, 10.73° and 9.69°, from scratch
        model: vic_short
        metric: mab_deg
        against: [vic_resnet, vic_convnext, vic_swin, vic_vheat]
        below: 0
        seeds: *seeds
        note: In the ablations, vic_short is ViC trained for as long as the other rows.
      - claim: Pre-training on ImageNet helps.
        where: Table IV
        published: 9.32° against 9.51°
        model: vic_pretrained
        metric: mab_deg
        against: [vic_short]
        below: 0
        seeds: *seeds
        note: Only the full-size backbone of the preset paper has such weights.
      - claim: HCO-K is the best operator for the momentum head.
        where: Table V
        published: 21.48% against 21.58%, 21.54% and 21.53%
        model: vic_short
        metric: mre_pct
        against: [vic_head_convolution, vic_head_attention, vic_head_hco]
        below: 0
        seeds: *seeds
      - claim: Two layers are best in that head.
        where: Table VI
        published: 21.48% against 21.59%, 21.56%, 21.52% and 21.65%
        model: vic_short
        metric: mre_pct
        against: [vic_layers_0, vic_layers_1, vic_layers_3, vic_layers_4]
        below: 0
        seeds: *seeds
      - claim: A pseudo box of 10 cells is best for the direction.
        where: Table VII
        published: 9.32° against 9.40°, 9.52°, 9.42°, 9.40° and 9.49°
        model: vic_short
        metric: mab_deg
        against: [vic_box_5x, vic_box_15x, vic_box_40px, vic_box_80px, vic_box_120px]
        below: 0
        seeds: *seeds
    ours:
      - claim: hitnet finds the direction better than ViC.
        model: hitnet
        metric: mab_deg
        against: [vic]
        below: 0
      - claim: hitnet finds the momentum better than ViC.
        model: hitnet
        metric: mre_pct
        against: [vic]
        below: 0
      - claim: It finds the direction better than the other networks of Table III.
        model: hitnet
        metric: mab_deg
        against: &networks [set_transformer, efn, particlenet, part, retinanet, mask_rcnn, dino, sfnet]
        below: 0
      - claim: It finds the momentum better than they do.
        model: hitnet
        metric: mre_pct
        against: *networks
        below: 0
      - claim: It finds the direction better than they do without the p and π⁻.
        sample: no_partners
        model: hitnet
        metric: mab_deg
        against: *networks
        below: 0
      - claim: Its angular error is under 0.7 of clustering's.
        model: hitnet
        metric: mab_deg
        against: [clustering]
        ratio: true
        below: 0.7
      - claim: That holds without the p and π⁻ too.
        sample: no_partners
        model: hitnet
        metric: mab_deg
        against: [clustering]
        ratio: true
        below: 0.7

  herd:
    title: Electrons against protons in HERD
    simulated: electrons and protons of 1 GeV to 1 TeV in Geant4, in HERD's LYSO cubes alone.
    published_scale: 4.3 million events of HERD's own simulation; its Transformer saw 20,000.
    cannot_show: >-
      The effect of the material around the calorimeter, of noise and of saturation, or a proton
      rejection beyond about the number of test protons.
    theirs:
      - claim: XGBoost on shower features tells electrons from protons at 1–100 GeV.
        where: Table 4
        published: 99.19%
        sample: low
        model: xgboost
        metric: accuracy_pct
        against: [lateral_cut]
        above: 0
        note: The paper has no baseline; ours is one cut on the shower's width.
      - claim: It does so at 0.1–1 TeV.
        where: Table 4
        published: 99.50%
        sample: high
        model: xgboost
        metric: accuracy_pct
        against: [lateral_cut]
        above: 0
      - claim: It is more accurate in the high band than in the low.
        where: Table 4
        published: 99.50% against 99.19%
        sample: high
        model: xgboost
        metric: accuracy_pct
        against: [{sample: low, name: the low band}]
        above: 0
      - claim: The Transformer tells them apart from the raw hits.
        where: Table 3
        published: 94.55%
        sample: high
        model: transformer
        metric: accuracy_pct
        against: [lateral_cut]
        above: 0
        note: >-
          The paper has no baseline. We ask that it beat one cut on the shower's width, which alone
          comes near the published figure.
      - claim: XGBoost is more accurate than the Transformer.
        where: Tables 3 and 4
        published: 99.50% against 94.55%, from samples of very different size
        sample: high
        model: xgboost
        metric: accuracy_pct
        against: [transformer]
        above: 0
      - claim: Features and deep learning together beat either alone.
        where: Section 5
        published: a suggestion, with no figure
        sample: low
        model: combined
        metric: accuracy_pct
        against: [xgboost, hitnet]
        above: 0
        note: Our combination also has more features than the paper's 18.
    ours:
      - claim: hitnet is more accurate than the paper's Transformer.
        sample: high
        model: hitnet
        metric: accuracy_pct
        against: [transformer]
        above: 0
        note: hitnet also learns from the low band, which the Transformer does not.
      - claim: combined is more accurate than the paper's XGBoost.
        sample: low
        model: combined
        metric: accuracy_pct
        against: [xgboost]
        above: 0

  jets:
    title: Quark and gluon jets (DeepFALCON)
    simulated: Pythia 8 jets with pile-up, through a parametrised detector response.
    published_scale: 1,000 to 10,000 of the 139,306 ML4SCI jets for each model.
    cannot_show: >-
      The figures on the ML4SCI jets or on real ones: an AUC depends on the parton shower and on
      the detector.
    theirs:
      - claim: The VAE learns the structure of the deposits.
        where: Common Task 1
        published: a loss of 0.0422
        model: vae
        metric: recon_loss
        against: [{metric: mean_image_recon_loss, name: the mean image}]
        below: 0
        note: The write-up has no baselines; ours answers every image with the mean one.
      - claim: GraphSAGE tells quark jets from gluon jets.
        where: Common Task 2
        published: an AUC of 0.7255 in validation
        model: graphsage
        metric: auc
        against: [multiplicity]
        above: 0
        note: Our baseline is the number of hit pixels.
      - claim: The sliced-Wasserstein autoencoder rebuilds digits.
        where: Task 4, Phases 1 and 2
        published: a loss of 0.0219
        sample: mnist
        model: swd
        metric: recon_loss
        against: [{metric: mean_image_recon_loss, name: the mean image}]
        below: 0
      - claim: It rebuilds a jet's centre of energy.
        where: Task 4, Phase 3
        published: pictures
        model: swd
        metric: centroid_error_px
        against: [{metric: mean_image_centroid_error_px, name: the mean image}]
        below: 0
      - claim: Its generated jets are physically plausible.
        where: Task 4, Bonus Task
        published: pictures
        model: swd
        metric: classifier_auc
        below: 0.9
        note: A classifier on jet observables must not tell them apart with ease. The bound is ours.
      - claim: They are new jets.
        where: Task 4, Bonus Task
        published: no figure
        model: swd
        metric: copied_pct
        below: 1
        note: The bound is ours.
      - claim: The generator is free of mode collapse.
        where: Conclusion
        published: no figure
        model: swd
        metric: nearest_own_distance
        against: [simulation]
        ratio: true
        above: 0.5
        note: Its jets must be at least half as far from each other as the data's. The bound is ours.
    ours:
      - claim: hitnet tags better than GraphSAGE, also when that has scaled inputs.
        model: hitnet
        metric: auc
        against: [graphsage, graphsage_scaled]
        above: 0
      - claim: sparse_swd's jets are harder to tell from the data than the write-up's.
        model: sparse_swd
        metric: classifier_auc
        against: [swd]
        below: 0
