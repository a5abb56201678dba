# The papers scaled down to hours on 2 cores.

antineutron:
  events: 150_000
  no_partners_events: 20_000
  tables: [II, III, IV, V, VI, VII]
  models:
    vic:
      momentum_layers: 2
      steps: 6_800
      threads: 1
      resources: {events_per_second: 100, basis: measured on an AMD EPYC core}
      search: &fast_scan {trials: 3, trial_share: 0.1, space: {lr: [1.5e-3, 3.0e-3, 6.0e-3]}}
    retinanet: {search: *fast_scan}
    mask_rcnn: {search: *fast_scan}
    particlenet: {search: *fast_scan}
    efn: {search: *fast_scan}
    dino:
      search: &slow_scan {trials: 3, trial_share: 0.1, space: {lr: [7.0e-4, 1.5e-3, 3.0e-3]}}
    sfnet: {search: *slow_scan}
    set_transformer: {search: *slow_scan}
    part: {search: *slow_scan}
    vic_resnet:
      search: &backbone_scan {trials: 3, trial_share: 0.2, space: {lr: [7.0e-4, 1.5e-3, 3.0e-3]}}
    vic_convnext: {search: *backbone_scan}
    vic_swin: {search: *backbone_scan}
    sfnet_resnet: {search: *backbone_scan}
    sfnet_convnext: {search: *backbone_scan}
    sfnet_swin: {search: *backbone_scan}
    hitnet:
      steps: 24_000
      validations: 12
      search:
        trials: 8
        trial_share: 0.1
        space:
          lr: {low: 2.0e-3, high: 1.2e-2, log: true}
          weight_decay: {low: 0.02, high: 0.3, log: true}
          momentum_weight: {low: 2.0, high: 16.0, log: true}

herd:
  events: {low: 100_000, high: 8_000}
  shard_events: {low: 2_000, high: 200}
  cut_check_events: {low: 4_000, high: 200}
  spectra: {bins_per_decade: 3}
  models:
    xgboost:
      search: {trials: 16}
    transformer:
      bands: [high]
      epochs: 50
      search: {trials: 8}
    hitnet:
      steps: 15_000
      validations: 15
      search: {trials: 8}

jets:
  events: 60_000
  judge:
    events: 10_000
    hit_classifier: {steps: 1_000}
  models:
    graphsage: &tuned
      steps: 22_000
      search: {trials: 3, trial_share: 0.1, space: {lr: [5.0e-4, 1.5e-3, 4.0e-3]}}
    graphsage_scaled: {<<: *tuned, schedule: cosine}
    vae:
      widths: [32, 64, 128, 256]
      lr: 3.0e-4
      steps: 1_570
      batch_size: 64
      resources: {events_per_second: 50}
    swd:
      widths: [32, 64, 128, 128]
      lr: 1.0e-3
      steps: 1_500
      resources: {events_per_second: 26}
      generator: {steps: 1_000, resources: {events_per_second: 150}}
    hitnet:
      steps: 7_000
      validations: 10
      search: {trials: 8}
    sparse_swd:
      steps: 2_500
      cascade: {steps: 6_000, validations: 10}
