{%- if compiles_fatship %}
      - uses: << actions.download >>
        with:
          name: tool-fatship-<< host >>
          path: ${{ runner.temp }}/tool
      - name: Get fatship
        run: |
          # Nothing else in the artifact may reach PATH.
          cd "$RUNNER_TEMP"
          mkdir fatship
          if [ -e tool/fatship.exe ]; then cp tool/fatship.exe fatship; else install tool/fatship fatship; fi
          echo "$RUNNER_TEMP/fatship" >> "$GITHUB_PATH"
{%- elif downloads %}
      - name: Get fatship
        env:
          HOST: << host >>
        run: |
          case "$HOST" in
{%- for download in downloads %}
            << download.platform >>) file=<< download.file >> sha256=<< download.sha256 >> url=<< download.url >> ;;
{%- endfor %}
          esac
          mkdir -p "$RUNNER_TEMP/fatship"
          cd "$RUNNER_TEMP/fatship"
          curl --fail --silent --show-error --location --retry 3 --output "$file" --url "$url"
          if [ "$(sha256sum < "$file" | cut -c 1-64)" != "$sha256" ]; then
            echo "::error::The fatship for $HOST does not have the sha256 that ci.fatship.download gives."
            exit 1
          fi
          chmod +x "$file"
          echo "$RUNNER_TEMP/fatship" >> "$GITHUB_PATH"
{%- else %}
      - name: Get fatship
        run: |
          if ! command -v fatship; then
            echo "::error::This runner has no fatship. Install it there, or set ci.fatship in the matrix and run fatship ci generate."
            exit 1
          fi
{%- endif %}
