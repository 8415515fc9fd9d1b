  plan:
{%- set host = linux.platform %}
    name: Plan
{%- if compiles_fatship %}
    needs: fatship
{%- endif %}
    runs-on: << linux.runner >>
    permissions:
      contents: read
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
{%- if spreads %}
      shards: ${{ steps.plan.outputs.shards }}
{%- endif %}
      smoke: ${{ steps.plan.outputs.smoke }}
{%- if signs %}
      args: ${{ steps.plan.outputs.args }}
      add: ${{ steps.plan.outputs.add }}
{%- if compiles_fatship %}
      fatship: ${{ steps.hash.outputs.fatship }}
{%- endif %}
{%- endif %}
    steps:
{% part checkout %}
{% part rust %}
{% part get-fatship %}
