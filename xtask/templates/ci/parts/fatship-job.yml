{%- if compiles_fatship %}
{%- set programs = tools %}
{%- set artifact = "tool" %}
  fatship:
    name: Compile fatship (${{ matrix.platform }})
{%- if only is defined %}
    if: "<< only >>"
{%- endif %}
{%- if fatship_from_git %}
{% part from-git %}
{%- else %}
{% part cargo %}
{%- endif %}
{% endif %}
