# The papers scaled down to hours on 2 cores.

antineutron:
  events: 150_000
  no_partners_events: 20_000
  models:
    vic:
      steps: 8_000
