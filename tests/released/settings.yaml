# Over the preset `smoke`: every family, small enough to track and trained enough to tell events apart.
antineutron:
  tables: [II, III, IV, V]
  models:
    vic: &long {steps: 500, batch_size: 8, validations: 1}
    retinanet: *long
    mask_rcnn: {<<: *long, region_width: 8}
    dino: {<<: *long, pyramid: {width: 8}, feedforward: 8}
    hitnet: {<<: &short {steps: 60, batch_size: 8, validations: 1}, search: null}
    sfnet: {<<: *short, backbone: {widths: [8, 16], depths: [1, 1]}, pooled_shape: [2, 4]}
    efn: {<<: *short, hit_widths: [8, 8], event_widths: [8], search: null}
    set_transformer: {<<: *short, width: 8, heads: 2, layers: 1, inducing_points: 4}
    particlenet: {<<: *short, widths: [8, 8], head_width: 8}
    part: {<<: *short, width: 8, heads: 2, layers: 1, pair_widths: [4, 4]}
    vic_short: {<<: *long, momentum_layers: 1}
    vic_convnext: {backbone: {depths: [1, 1]}}
    vic_resnet: {backbone: {widths: [8, 16], depths: [1, 1]}}
    vic_short_seed_1: null
    vic_short_seed_2: null
    sfnet_short: null
    sfnet_vheat: null
    sfnet_swin: null
    sfnet_convnext: null
    sfnet_resnet: null
herd:
  models:
    transformer: {search: null, epochs: 10}
    hitnet: *short
jets:
  models:
    graphsage: {<<: *short, widths: [8, 8], head_width: 8, standardise: true}
    hitnet: *short
    vae: {<<: *short, latent: 4}
    mnist_swd: {<<: *short, widths: [4, 4], latent: 4, generator: {noise: 4, widths: [8]}}
    swd: {<<: *short, generator: {noise: 4, widths: [8]}}
