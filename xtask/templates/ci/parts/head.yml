
permissions: {}

defaults:
  run:
    shell: bash

env:
  MATRIX: << matrix >>
{%- if rust %}
  RUSTUP_TOOLCHAIN: << rust >>
{%- endif %}

jobs:
