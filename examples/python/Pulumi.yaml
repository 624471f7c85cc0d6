name: flagd-python
description: flagd from Python
runtime:
  name: python
  options:
    virtualenv: venv
