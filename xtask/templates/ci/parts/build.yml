  build:
{%- set host = "${{ matrix.host }}" %}
    name: Build ${{ matrix.name }}
    needs: plan
    # GitHub fails a matrix that is empty.
    if: needs.plan.outputs.jobs != '[]'
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
{% part checkout %}
{% part rust %}
{% part get-fatship %}
{%- if not signs or release_cache %}
{%- if signs %}
      # A release only reads caches, and GitHub gives it none that a pull request wrote. Whoever can
      # run code on the default branch can write them; `ci.release_cache: false` does without.
{%- endif %}
      - name: Toolchain cache
        uses: {% if signs %}<< actions.restore >> # zizmor: ignore[cache-poisoning]{% else %}<< actions.cache >>{% endif %}
        with:
          path: ${{ runner.temp }}/toolchains
          key: toolchains-${{ matrix.cache }}
      - name: Compile cache
        uses: {% if signs %}<< actions.restore >> # zizmor: ignore[cache-poisoning]{% else %}<< actions.cache >>{% endif %}
        with:
          path: ${{ runner.temp }}/cache/compile-*
          key: units-${{ matrix.cache }}-${{ matrix.name }}-${{ github.sha }}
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
      - name: Build
        env:
          ARGS: ${{ matrix.args }}
          FATSHIP_CACHE: ${{ runner.temp }}/cache
          FATSHIP_TOOLCHAINS: ${{ runner.temp }}/toolchains
        run: |
          # shellcheck disable=SC2086 # ARGS is a list of words
          fatship build --matrix "$MATRIX" --out "$RUNNER_TEMP/dist" $ARGS
      - uses: << actions.upload >>
        with:
          name: packages-${{ matrix.name }}
          path: ${{ runner.temp }}/dist
          compression-level: 0
          if-no-files-found: error
          overwrite: true
{%- if not signs %}
          retention-days: 7
{%- endif %}

  smoke:
    name: Smoke test on ${{ matrix.name }}
    needs: [plan, build]
{%- if signs %}
    if: needs.plan.outputs.smoke != '[]'
{%- else %}
    if: >-
      needs.plan.outputs.smoke != '[]'
      && contains(github.event.pull_request.labels.*.name, '<< gpu_label >>')
{%- endif %}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.smoke) }}
    runs-on: ${{ matrix.runner }}
    steps:
{% part get-fatship %}
      - uses: << actions.download >>
        with:
          pattern: ${{ matrix.artifacts }}
          merge-multiple: true
          path: ${{ runner.temp }}/dist
      - name: Smoke test
        env:
          STEMS: ${{ join(matrix.stems, ' ') }}
          ARCH: ${{ matrix.arch }}
        run: |
          cd "$RUNNER_TEMP"
          mkdir records
          for stem in $STEMS; do
            fatship smoke "dist/$stem.zip" --require-gpu
            # Under this name it replaces neither the build's record nor another card's.
            cp "dist/$stem.smoke.json" "records/$stem.$ARCH.smoke.json"
          done
      - uses: << actions.upload >>
        with:
          name: smoke-${{ matrix.name }}
          path: ${{ runner.temp }}/records
          if-no-files-found: error
          overwrite: true
