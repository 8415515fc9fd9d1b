    runs-on: << linux.runner >>
    environment: release
    concurrency:
      group: ${{ github.workflow }}-feed
      cancel-in-progress: false
    permissions:
{%- if repository %}
      contents: read
{%- else %}
      contents: write # to make releases
{%- endif %}
