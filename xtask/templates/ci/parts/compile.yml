  # Each of these compiles one class of archs, and hands its cache entries to a build job.
  compile:
    name: Compile ${{ matrix.name }}
    needs: plan
    if: needs.plan.outputs.shards != '[]'
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.shards) }}
{% part prepare %}
      - name: Compile
        env:
          ARGS: ${{ matrix.args }}
          FATSHIP_CACHE: ${{ runner.temp }}/cache
          FATSHIP_TOOLCHAINS: ${{ runner.temp }}/toolchains
          FATSHIP_REMOTE_CACHE: ${{ runner.temp }}/shards/${{ matrix.name }}
          FATSHIP_REMOTE_CACHE_WRITE: "1"
        run: |
          # shellcheck disable=SC2086 # ARGS is a list of words
          fatship build --matrix "$MATRIX" $ARGS
      - uses: << actions.upload >>
        with:
          name: entries-${{ matrix.name }}
          path: ${{ runner.temp }}/shards
          overwrite: true
          retention-days: 7
