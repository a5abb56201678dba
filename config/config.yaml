# The defaults, which are the `quick` preset. README.md explains each key.

preset: quick
studies: []
paths_from: .
seed: 1
device: auto
cluster:
  account: null
  partition: null
  gpu_partition: null
  gpus: true
  max_hours: 24
  max_memory_mb: 128_000

antineutron:
  events: 16_000
  no_partners_events: 1_000
  shard_events: 2_000
  simulation:
    field_tesla: 1.0
    noise_mev: 0.2
    threshold_mev: 0.5
    track_cone_deg: 25
    selection_mev: 10
    selection_cone_deg: 6
  files: []
  external: {}
  layout: {}
  splits: {validation: 0.1, test: 0.2}
  models:
    vic:
      architecture: vic
      image_width: 120
      backbone: {operator: hco_k, stem_stride: 2, widths: [16, 32], depths: [0, 2], drop_path: 0}
      pyramid: {width: 16, stages: 2, extra_levels: 0, head_convolutions: 1}
      box_cells: 10
      momentum_layers: 1
      momentum_weight: 2
      slow_event_power: 1
      lr: 3.0e-3
      weight_decay: 0.05
      steps: 2_400
      batch_size: 16
      warmup_steps: 50
      validations: 6
      max_gradient_norm: 5
      threads: 2
      resources: {events_per_second: 170, basis: measured on 2 AMD EPYC cores}
