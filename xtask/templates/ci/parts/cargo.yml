    strategy:
      matrix:
        include:
{%- for program in programs %}
          - platform: << program.platform >>
            runner: << program.runner >>
            package: << program.package >>
            bin: << program.bin >>
            built: << program.built >>
            file: << program.file >>
{%- endfor %}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
{% part checkout %}
{% part rust %}
{%- if not signs %}
      - uses: << actions.cache >>
        with:
          path: ${{ runner.temp }}/target
          key: cargo-${{ matrix.platform }}-${{ hashFiles('**/Cargo.lock') }}
{%- endif %}
      - name: Compile
        working-directory: << folder >>
        env:
          PACKAGE: ${{ matrix.package }}
          BIN: ${{ matrix.bin }}
          BUILT: ${{ matrix.built }}
          FILE: ${{ matrix.file }}
          # The program then starts without the Visual C++ runtime.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
        run: |
          cargo build --release --locked --package "$PACKAGE" --bin "$BIN" --target-dir "$RUNNER_TEMP/target"
          mkdir -p "$RUNNER_TEMP/program"
          cp "$RUNNER_TEMP/target/release/$BUILT" "$RUNNER_TEMP/program/$FILE"
          echo "Compiled $FILE." >> "$GITHUB_STEP_SUMMARY"
      - uses: << actions.upload >>
        with:
          name: << artifact >>-${{ matrix.bin }}-${{ matrix.platform }}
          path: ${{ runner.temp }}/program
          if-no-files-found: error
          overwrite: true
