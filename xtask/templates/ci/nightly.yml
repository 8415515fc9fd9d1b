{%- set signs = true %}
{%- set is_nightly = true %}
{%- set tools = hosts.release %}
name: Nightly

on:
  schedule:
    - cron: << nightly.cron >>
  workflow_dispatch:
    inputs:
      allow_drop:
        description: Go on although a card would lose its package
        type: boolean

concurrency:
  group: ${{ github.workflow }}-run
  cancel-in-progress: false
{% part head %}
{% part fatship-job %}
{% part plan %}
      # If the published nightly has this version, there are no jobs, and all the rest is skipped.
      - name: Plan
        id: plan
        env:
          FEED: << nightly.feed >>
{%- if nightly.rev %}
          REV: << nightly.rev >>
{%- endif %}
        run: fatship ci matrix --matrix "$MATRIX" --outputs "$GITHUB_OUTPUT" --release --nightly="$FEED"{% if nightly.rev %} --source-rev="$REV"{% endif %}
{% part publish %}
