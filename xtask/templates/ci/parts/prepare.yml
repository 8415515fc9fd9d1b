    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
{% part checkout %}
{% part rust %}
{% part get-fatship %}
{%- if not signs or release_cache %}
{%- if signs and not is_nightly %}
      # A release only reads caches, and GitHub gives it none that a pull request wrote. Whoever can
      # run code on the default branch can write them; `ci.release_cache: false` does without.
{%- endif %}
      - name: Toolchain cache
        uses: {% if signs and not is_nightly %}<< actions.restore >>{% else %}<< actions.cache >>{% endif %}{% if signs %} # zizmor: ignore[cache-poisoning]{% endif %}
        with:
          path: ${{ runner.temp }}/toolchains
          key: toolchains-${{ matrix.cache }}
      - name: Compile cache
        uses: {% if signs and not is_nightly %}<< actions.restore >>{% else %}<< actions.cache >>{% endif %}{% if signs %} # zizmor: ignore[cache-poisoning]{% endif %}
        with:
          path: ${{ runner.temp }}/cache/compile-*
          key: units-${{ matrix.cache }}-${{ matrix.name }}-${{ {% if is_nightly %}github.run_id{% else %}github.sha{% endif %} }}
          restore-keys: |
            units-${{ matrix.cache }}-${{ matrix.name }}-
            units-${{ matrix.cache }}-
{%- endif %}
{%- for step in setup %}
      - name: Set up
        if: matrix.host == '<< step.platform >>'
        working-directory: << folder >>
        env:
          PACKAGES: ${{ join(matrix.settings, ' ') }}
          ARCHS: ${{ join(matrix.archs, ' ') }}
        run: << step.run >>
{%- endfor %}
