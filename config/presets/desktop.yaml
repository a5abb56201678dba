# The papers scaled down to hours on 2 cores.

antineutron:
  events: 150_000
  no_partners_events: 20_000
  models:
    vic:
      steps: 5_600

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

jets:
  events: 60_000
  judge:
    events: 5_000
    hit_classifier: {steps: 1_000}
  models:
    graphsage: {steps: 10_000}
    graphsage_scaled: {steps: 10_000}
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
