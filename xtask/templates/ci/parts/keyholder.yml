    runs-on: << linux.runner >>
    environment: release
    concurrency:
      group: ${{ github.workflow }}-feed
      cancel-in-progress: false
    permissions:
{%- if repository or bucket %}
      contents: read
{%- else %}
      contents: write # to make releases
{%- endif %}
