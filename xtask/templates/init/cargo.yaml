# What fatship builds. `fatship plan` shows what it comes to, and `fatship schema` has every key.
schema: 1
product: { name: << name >>, version: << version >> } # or `version: { from: cargo }`, or `{ from: git }`

# fatship gives the build scripts each package's compiler and archs.
engine:
  cargo:
    package: << package >>
{%- if bin %}
    bin: << bin >>
{%- endif %}
{%- if bins %}
    bins: [<< bins >>]
{%- endif %}
{%- if drops_defaults %}
    default_features: false # they would turn a backend on in every package
{%- endif %}
{%- if defaults %}
    features: [<< defaults >>]
{%- endif %}
{%- if features %}
    backends:
{%- for feature in features %}
      << feature.backend >>: { features: [<< feature.name >>] }
{%- endfor %}
{%- endif %}
  # How to test each package before it ships, and on a PC with its card:
  # smoke: { args: --version, expect: << name >>, gpu: { args: --check, expect: ["{device}", passed] } }
  smoke: none
{%- if licence or hip %}

bundle:
{%- if licence %}
  - licenses: [<< licence >>]
{%- endif %}
{%- if hip %}
  - { backends: hip, hip_runtime: bundled } # or `system`, if every user has this ROCm
{%- endif %}
{%- endif %}
{%- if toolchains %}

toolchains:
{%- for toolchain in toolchains %}
  << toolchain >>
{%- endfor %}
{%- endif %}

# A package for each platform of each variant.
variants:
{%- for variant in variants %}
  << variant.name >>:
    backend: << variant.backend >>
    platforms: [<< variant.platforms >>]
{%- if variant.archs %}
    archs: [<< variant.archs >>] # << variant.cards >>
{%- endif %}
{%- if variant.split %}
    split: true # a package for each arch, since the build takes only one
{%- endif %}
{%- endfor %}
