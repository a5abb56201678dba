# Every rule at toy size, for tests.

antineutron:
  events: 120
  no_partners_events: 20
  shard_events: 60
  tables: [II, III, IV, V, VI, VII]
  models:
    vic:
      image_width: 60
      backbone: {stem_stride: 1, widths: [8, 16], depths: [1, 1], drop_path: 0.1}
      pyramid: {width: 8, extra_levels: 1}
      steps: 12
      batch_size: 8
      warmup_steps: 2
      validations: 3
      threads: 1
    hitnet:
      hits: 8
      width: 8
      heads: 2
      layers: 1
      steps: 12
      batch_size: 8
      warmup_steps: 2
      validations: 2
      search: {trials: 1, space: {lr: {low: 1.0e-3, high: 8.0e-3, log: true}}}
    retinanet: &two_steps {steps: 2, batch_size: 4, validations: 1}
    mask_rcnn: *two_steps
    dino: *two_steps
    sfnet: *two_steps
    efn: {<<: *two_steps, search: {trials: 1, space: {lr: [1.0e-3, 2.0e-3]}}}
    set_transformer: *two_steps
    particlenet: *two_steps
    part: *two_steps
    vic_short: *two_steps
    sfnet_short: *two_steps

herd:
  events: {low: 120, high: 20}
  shard_events: {low: 100, high: 20}
  cut_check_events: {low: 20}
  splits: {validation: 0.25, test: 0.3}
  spectra: {bins_per_decade: 1}
  models:
    xgboost:
      rounds: 30
    transformer:
      events: 100
      width: 8
      layers: 1
      feedforward: 8
      epochs: 2
      search:
        trials: 2
        wave: 1
        space: {width: [8, 16], layers: [1], epochs: [2]}
    hitnet: {hits: 8, width: 8, heads: 2, steps: 12, batch_size: 8, warmup_steps: 2, validations: 2}
    combined: {copies: 1, rounds: 10}

jets:
  events: 160
  shard_events: 80
  collisions: {pileup_library: 50}
  judge:
    events: 24
    trees: 5
    hit_classifier: {steps: 4, batch_size: 8, validations: 1}
  models:
    graphsage: {steps: 12, batch_size: 16, validations: 3}
    graphsage_scaled: null
    vae: {widths: [4, 4, 4, 4], steps: 6, batch_size: 8, validations: 2}
    mnist_swd:
      steps: 12
      validations: 2
      generator: {steps: 6, validations: 2}
    swd:
      train_events: 64
      widths: [4, 4, 4, 4]
      start_empty: false
      gain: 1
      latent: 8
      steps: 6
      batch_size: 8
      validations: 2
      generator: {steps: 6, batch_size: 8, validations: 2}
    hitnet: {hits: 8, width: 8, heads: 2, layers: 1, steps: 12, batch_size: 8, warmup_steps: 2, validations: 2}
    sparse_swd:
      widths: [8]
      zone_width: 8
      steps: 6
      validations: 2
      cascade: {width: 8, turns: 32, steps: 4, batch_size: 8, validations: 2}

custom:
  training_shares: [0.5]
  models:
    hitnet: {hits: 8, width: 16, heads: 2, layers: 1, steps: 30, batch_size: 16, validations: 2}
    xgboost: {rounds: 20}
