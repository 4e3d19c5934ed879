name: semattn
channels:
  - conda-forge
dependencies:
  - python=3.12
  # Models and text
  - pytorch>=2.11
  - libblas=*=*openblas  # MKL would add 1 GB, and is no faster on AMD.
  - safetensors
  - numpy>=2.2
  - scikit-learn>=1.5
  - spacy>=3.8,<3.9
  - spacy-model-en_core_web_lg=3.8
  - nltk>=3.9.1
  - py-rattler>=0.26
  - backports.zstd
  - transformers>=5
  # Exploring a file of texts
  - pandas>=2.2
  - scipy
  - pynndescent
  - openpyxl
  - faker>=40
  - threadpoolctl
  # Running the study
  - jupyterlab
  - ipykernel
  - papermill>=2.6
  - matplotlib-base>=3.11
  - seaborn-base
  - joblib>=1.3
  - distributed
  - filelock>=3.15
  - platformdirs
  - tqdm
  # Installing and testing it
  - pip
  - hatchling
  - editables
  - pytest
  - pytest-xdist
  - nbval
  - selenium
  - geckodriver
  - ruff
  - mypy
  # conda-forge lacks these, or has builds that are older or far larger
  - pip:
      - captum>=0.9
      - chardet>=7.8
      - icu4py>=1
      - msgspec>=0.21
      - onnx>=1.17
      - onnxruntime>=1.20
      - pooch>=1.8
      - pyarrow
      - pypdf
      - pystemmer>=3
      - python-calamine>=0.6,<0.13
      - sentence-transformers>=6.3
      - stopwordsiso
      - xlrd>=2
