      - uses: << actions.checkout >>
        with:
          persist-credentials: false
          submodules: recursive
{%- if version_from_git or is_nightly %}
          fetch-depth: 0
{%- endif %}
