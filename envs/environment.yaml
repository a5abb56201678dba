# conda env create -f envs/environment.yaml && conda activate calolab && pip install --no-deps -e .
name: calolab
channels:
  - conda-forge
dependencies:
  - python=3.14
  - immutables  # PyPI has no wheel of it, and building one needs a compiler
  - pip
  - pip:
      - -r requirements.txt
