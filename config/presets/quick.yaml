# The headline models of each study, on 2 cores. These are the defaults in ../config.yaml.
