{%- set signs = true %}
{%- set is_nightly = false %}
{%- set tools = hosts.renew %}
{%- set host = linux.platform %}
name: Card report

on:
  issues:
    types: [opened, edited]

concurrency:
  group: card-report-${{ github.event.issue.number }}
  cancel-in-progress: true
{% part head %}
{%- set only = "contains(github.event.issue.body, '### Report') && github.event.issue.state == 'open'" %}
{% part fatship-job %}
  # This job reads a stranger's text, and can write nothing.
  check:
    name: Check the report
{%- if compiles_fatship %}
    needs: fatship
{%- endif %}
    if: "<< only >>"
    runs-on: << linux.runner >>
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
{% part checkout %}
{% part rust %}
{% part get-fatship %}
      - name: Check the report
        env:
          BODY: ${{ github.event.issue.body }}
        run: |
          out="$RUNNER_TEMP/outcome"
          mkdir -p "$out"
          printf '%s' "$BODY" > "$RUNNER_TEMP/issue.md"
          # A refusal is an outcome too, which the owner is told.
          fatship report add --matrix "$MATRIX" "$RUNNER_TEMP/issue.md" --summary "$out/summary.md"{% if not builds_reports %} --no-build{% endif %} || [ -s "$out/summary.md" ]
          cd "$(dirname "$MATRIX")"
          git ls-files --others --modified -z -- 'reports/*.json' | xargs -0 -r cp -t "$out"
      - uses: << actions.upload >>
        with:
          name: outcome
          path: ${{ runner.temp }}/outcome
          if-no-files-found: error
          retention-days: 7

  propose:
    name: Open a pull request, or answer
    needs: check
    runs-on: << linux.runner >>
    permissions:
      contents: write # to push the report's branch
      pull-requests: write # to propose it
      issues: write # to answer the owner
    steps:
{% part checkout %}
      - uses: << actions.download >>
        with:
          name: outcome
          path: ${{ runner.temp }}/outcome
      - name: Open a pull request, or answer
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUE: ${{ github.event.issue.number }}
        run: |
          out="$RUNNER_TEMP/outcome"
          shopt -s nullglob
          reports=("$out"/*.json)
          if [ "{% raw %}${#reports[@]}{% endraw %}" != 0 ]; then
            branch="card-report-$ISSUE"
            folder="$(dirname "$MATRIX")/reports"
            mkdir -p "$folder"
            cp -- "${reports[@]}" "$folder"
            git add -- "$folder"
            git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
              commit --message "Add the card report from #$ISSUE"
            gh auth setup-git
            git push --force origin "HEAD:refs/heads/$branch"
            { cat "$out/summary.md"; printf '\nCloses #%s.\n' "$ISSUE"; } > "$out/pull.md"
            if [ "$(gh pr list --head "$branch" --json number --jq length)" = 0 ]; then
              gh pr create --head "$branch" --title "Add the card report from #$ISSUE" --body-file "$out/pull.md"
            else
              gh pr edit "$branch" --body-file "$out/pull.md"
            fi
          fi
          gh issue comment "$ISSUE" --body-file "$out/summary.md"
