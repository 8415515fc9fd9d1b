    strategy:
      matrix:
        include:
{%- for program in programs %}
          - platform: << program.platform >>
            runner: << program.runner >>
{%- endfor %}
    runs-on: ${{ matrix.runner }}
    steps:
{% part rust %}
{%- if not signs or release_cache %}
      - uses: << actions.cache >>{% if signs %} # zizmor: ignore[cache-poisoning]{% endif %}
        with:
          path: ${{ runner.temp }}/installed
          key: fatship-${{ matrix.platform }}-<< fatship_from_git.commit >>
{%- endif %}
      - name: Compile, unless it is cached
        env:
          URL: << fatship_from_git.url >>
          COMMIT: << fatship_from_git.quoted_commit >>
          # The program then starts without the Visual C++ runtime.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
        run: |
          if [ ! -d "$RUNNER_TEMP/installed/bin" ]; then
            cargo install --locked --git "$URL" --rev "$COMMIT" --root "$RUNNER_TEMP/installed" --bin fatship fatship
          fi
          echo "fatship is at $COMMIT." >> "$GITHUB_STEP_SUMMARY"
      - uses: << actions.upload >>
        with:
          name: tool-fatship-${{ matrix.platform }}
          path: ${{ runner.temp }}/installed/bin
          if-no-files-found: error
          overwrite: true
