{%- set signs = false %}
{%- set is_nightly = false %}
{%- set tools = hosts.build %}
name: Build

on:
  pull_request:
    types: [opened, synchronize, reopened{% if has_gpus %}, labeled{% endif %}]
  # This fills the caches that pull requests and releases start from.
  push:
    branches: << branches >>

concurrency:
  group: fatship-build-${{ github.ref }}
  cancel-in-progress: true
{% part head %}
{%- if test %}
  test:
    name: Test
    runs-on: << linux.runner >>
    permissions:
      contents: read
    steps:
{% part checkout %}
{% part rust %}
{%- for command in test %}
      - working-directory: << folder >>
        run: << command >>
{%- endfor %}
      - name: Summary
        if: always()
        env:
          STATUS: ${{ job.status }}
        run: |
          echo "Tests: $STATUS." >> "$GITHUB_STEP_SUMMARY"
{% endif %}
{% part fatship-job %}
{% part plan %}
      - name: Plan
        id: plan
        run: |
          fatship ci generate --matrix "$MATRIX" --check
          fatship plan --matrix "$MATRIX"
          fatship ci matrix --matrix "$MATRIX" --outputs "$GITHUB_OUTPUT"
{% part build %}
{%- if windows %}
{%- set host = "windows-x86_64" %}

  windows:
    name: Build on Windows
    needs: plan
    runs-on: << windows.runner >>
    permissions:
      contents: read
    steps:
{% part checkout %}
{% part rust %}
{% part get-fatship %}
{%- for step in setup %}
{%- if step.platform == host %}
      - name: Set up
        working-directory: << folder >>
        env:
          PACKAGES: << windows.package >>
          ARCHS: << windows.archs >>
        run: << step.run >>
{%- endif %}
{%- endfor %}
      - name: Build as a card's owner would
        run: |
          fatship build << windows.args >> --matrix "$MATRIX"
{%- endif %}
