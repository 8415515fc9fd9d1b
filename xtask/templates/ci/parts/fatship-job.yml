{%- if compiles_fatship %}
{%- set programs = tools %}
{%- set artifact = "tool" %}
  fatship:
    name: Compile fatship (${{ matrix.platform }})
{%- if only is defined %}
    if: "<< only >>"
{%- endif %}
{% part cargo %}
{% endif %}
