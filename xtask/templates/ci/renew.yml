{%- set signs = true %}
{%- set is_nightly = false %}
{%- set tools = hosts.renew %}
{%- set host = linux.platform %}
name: Renew the feed

on:
  # A feed lasts 90 days, so one run that fails costs nothing.
  schedule:
    - cron: "23 4 3 * *"
  # An accepted report reaches the feed at once.
  push:
    branches: << branches >>
    paths: [<< reports >>]
  workflow_dispatch:
{% part head %}
{% part fatship-job %}
  renew:
    name: Sign the feed again
{%- if compiles_fatship %}
    needs: fatship
{%- endif %}
{% part keyholder %}
    steps:
      # The branch as it is now, also when an old run is repeated.
      - uses: << actions.checkout >>
        with:
          persist-credentials: false
          ref: << branch >>
{% part get-fatship %}
      - name: Sign the feed again
        env:
{% part key %}
        run: fatship release --matrix "$MATRIX" --to "$TO" --renew --forget-reports
