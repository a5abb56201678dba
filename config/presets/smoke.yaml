# Every rule at toy size, for tests.

antineutron:
  events: 120
  no_partners_events: 20
  shard_events: 60
  models:
    vic:
      image_width: 60
      backbone: {stem_stride: 1, widths: [8, 8], depths: [1, 1], drop_path: 0.1}
      pyramid: {width: 8, extra_levels: 1}
      steps: 12
      batch_size: 8
      warmup_steps: 2
      validations: 3
      threads: 1
