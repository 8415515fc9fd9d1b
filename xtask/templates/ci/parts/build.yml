{%- set host = "${{ matrix.host }}" %}
{%- if spreads %}

{% part compile %}
{%- endif %}

  build:
    name: Build ${{ matrix.name }}
{%- if spreads %}
    needs: [plan, compile]
    # GitHub fails a matrix that is empty. A job that is skipped would by itself skip all after it.
    if: >-
      !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.jobs != '[]'
      && needs.compile.result != 'failure' && needs.compile.result != 'cancelled'
{%- else %}
    needs: plan
    # GitHub fails a matrix that is empty.
    if: needs.plan.outputs.jobs != '[]'
{%- endif %}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
{% part prepare %}
{%- if spreads %}
      - uses: << actions.download >>
        if: matrix.entries != ''
        with:
          pattern: ${{ matrix.entries }}
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Join the cache entries
        if: matrix.entries != ''
        run: |
          cd "$RUNNER_TEMP"
          mkdir entries
          shopt -s nullglob
          for shard in shards/*; do cp -R "$shard/." entries; done
{%- endif %}
      - name: Build
        env:
          ARGS: ${{ matrix.args }}
          FATSHIP_CACHE: ${{ runner.temp }}/cache
          FATSHIP_TOOLCHAINS: ${{ runner.temp }}/toolchains
        run: |
{%- if spreads %}
          if [ -d "$RUNNER_TEMP/entries" ]; then export FATSHIP_REMOTE_CACHE="$RUNNER_TEMP/entries"; fi
{%- endif %}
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
    if: {% if spreads %}>-
      !cancelled() && needs.build.result == 'success' && {% endif %}needs.plan.outputs.smoke != '[]'
{%- else %}
    if: >-
      {% if spreads %}!cancelled() && needs.build.result == 'success' && {% endif %}needs.plan.outputs.smoke != '[]'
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
