{%- if compiles_fatship %}
      # Any later job could replace the artifact, and so choose the program that gets the key.
      - name: Note fatship's hash
        id: hash
        run: echo "fatship=$(sha256sum < "$RUNNER_TEMP/fatship/fatship" | cut -c 1-64)" >> "$GITHUB_OUTPUT"
{%- endif %}
{% part build %}
{%- if attached_programs %}
{%- set programs = attached_programs %}
{%- set artifact = "attach" %}

  programs:
    name: Compile ${{ matrix.file }}
    needs: plan
    if: needs.plan.outputs.add == 'false' && needs.plan.outputs.jobs != '[]'
{% part cargo %}
{%- endif %}
{%- set host = linux.platform %}

  # The only job that has the key. It compiles nothing, and reads no cache.
  publish:
    name: Sign and publish
    needs: [plan, build, smoke{% if attached_programs %}, programs{% endif %}]
    # A job that had nothing to do is skipped, which by itself would skip this one.
    if: >-
      !cancelled() && needs.build.result == 'success'
      && needs.smoke.result != 'failure' && needs.smoke.result != 'cancelled'
{%- if attached_programs %}
      && needs.programs.result != 'failure' && needs.programs.result != 'cancelled'
{%- endif %}
{% part keyholder %}
{%- if attest %}
      id-token: write # to sign the attestation
      attestations: write # to store it
{%- endif %}
    steps:
{% part checkout %}
{% part get-fatship %}
{%- if compiles_fatship %}
      - name: Check fatship's hash
        env:
          SHA256: ${{ needs.plan.outputs.fatship }}
        run: |
          if [ "$(sha256sum < "$RUNNER_TEMP/fatship/fatship" | cut -c 1-64)" != "$SHA256" ]; then
            echo "::error::The fatship artifact was replaced during this run. Find out by which job before you release."
            exit 1
          fi
{%- endif %}
      - uses: << actions.download >>
        if: needs.smoke.result == 'success'
        with:
          pattern: smoke-*
          merge-multiple: true
          path: ${{ runner.temp }}/dist
      - uses: << actions.download >>
        with:
          pattern: packages-*
          merge-multiple: true
          path: ${{ runner.temp }}/dist
{%- if attached_programs %}
      - uses: << actions.download >>
        if: needs.plan.outputs.add == 'false'
        with:
          pattern: attach-*
          merge-multiple: true
          path: ${{ runner.temp }}/attach
{%- endif %}
{%- for file in attached_files %}
      - name: Attach a file
        if: needs.plan.outputs.add == 'false'
        working-directory: << folder >>
        env:
          FILE: << file >>
        run: |
          mkdir -p "$RUNNER_TEMP/attach"
          cp -- "$FILE" "$RUNNER_TEMP/attach"
{%- endfor %}
{%- if attest %}
      - uses: << actions.attest >>
        with:
          subject-path: |
            ${{ runner.temp }}/dist/*.zip
{%- if attached_programs or attached_files %}
            ${{ runner.temp }}/attach/*
{%- endif %}
{%- endif %}
      # Reports that were accepted after the tag count too.
      - uses: << actions.checkout >>
        with:
          persist-credentials: false
          ref: << branch >>
          path: .newest
      - name: Sign and publish
        env:
{% part key %}
          ARGS: ${{ needs.plan.outputs.args }}
          ADD: ${{ needs.plan.outputs.add }}
          ALLOW_DROP: ${{ inputs.allow_drop }}
        run: |
          # shellcheck disable=SC2086 # ARGS is a list of words
          set -- $ARGS
          if [ "$ADD" = true ]; then set -- "$@" --add; fi
          reports=".newest/$(dirname "$MATRIX")/reports"
          if [ -d "$reports" ]; then set -- "$@" --reports "$reports"; fi
          if [ "$ALLOW_DROP" = true ]; then set -- "$@" --allow-drop; fi
{%- if attached_programs or attached_files %}
          shopt -s nullglob
          for file in "$RUNNER_TEMP"/attach/*; do set -- "$@" --attach "$file"; done
{%- endif %}
{%- if is_nightly %}
          set -- "$@" --channel nightly{% if nightly.keep %} --keep << nightly.keep >>{% endif %}
{%- endif %}
          fatship release --matrix "$MATRIX" --to "$TO" "$@" "$RUNNER_TEMP/dist"
