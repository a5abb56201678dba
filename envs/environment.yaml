# conda env create -f envs/environment.yaml && conda activate calolab && pip install --no-deps -e .
name: calolab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r requirements.txt
