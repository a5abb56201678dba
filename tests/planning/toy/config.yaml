toy:
  events: 1500
  shard_events: 1000
  splits: {validation: 0.15, test: 0.2}
  models:
    hitnet: {architecture: hitnet, hits: 12, width: 32, heads: 2, layers: 1, lr: 0.01, steps: 400,
      batch_size: 32, search: {trials: 2, trial_share: 0.1, space: {lr: [1.0e-5, 0.01]}}}
    xgboost: {architecture: xgboost, lr: 0.2, rounds: 60, patience: 10, max_depth: 4,
      search: {trials: 2, space: {max_depth: [1, 4]}}}
    combined: {like: xgboost, architecture: combined, network: hitnet, copies: 0}
