{%- set signs = true %}
{%- set is_nightly = false %}
{%- set tools = hosts.release %}
name: Release

on:
  push:
    tags: [<< tags >>]
  workflow_dispatch:
    inputs:
      arch:
        description: Archs or cards to add to the published version. Leave it empty to release the whole matrix.
        type: string
      platform:
        description: The platforms for those archs
        type: choice
        options: << platform_choices >>
      allow_drop:
        description: Go on although a card would lose its package
        type: boolean
{% part head %}
{% part fatship-job %}
{% part plan %}
      - name: Plan
        id: plan
        env:
          ARCH: ${{ inputs.arch }}
          PLATFORM: ${{ inputs.platform }}
        run: |
          set -- --release
          if [ "$GITHUB_REF_TYPE" = tag ]; then set -- "$@" --tag="$GITHUB_REF_NAME"; fi
          if [ -n "$ARCH" ]; then set -- "$@" --arch="$ARCH" --platform="$PLATFORM"; fi
          fatship ci matrix --matrix "$MATRIX" --outputs "$GITHUB_OUTPUT" "$@"
{% part publish %}
