# What fatship builds. `fatship plan` shows what it comes to, and `fatship schema` has every key.
schema: 1
product: { name: << name >>, version: << version >> } # raise this for each release; it does not follow CMake's

# fatship gives CMake each package's compiler and archs.
engine:
  cmake:
    source: .
{%- if cmake %}
    version: "<< cmake >>"
{%- endif %}
{%- if defines %}
    defines: << defines >>
{%- endif %}
    # targets: [server] # default: all
{%- if files %}
    files: << files >> # what ships, from the build tree
{%- else %}
    # files: [bin/server, bin/*.so*] # what ships, from the build tree{% if installs %}; default: what the project installs{% endif %}
{%- endif %}
{%- if program %}
    program: << program >>
{%- endif %}
  # How to test each package before it ships, and on a PC with its card:
  # smoke: { args: --version, expect: << name >>, gpu: { args: --check, expect: ["{arch}", passed] } }
{%- if licence or hip %}

bundle:
{%- if licence %}
  licenses: [<< licence >>]
{%- endif %}
{%- if hip %}
  hip_runtime: system # or `bundled`, for PCs that have no ROCm
{%- endif %}
{%- endif %}
{%- if gpu %}

toolchains:
{%- for variant in variants %}{% if variant.toolchain %}
  << variant.toolchain >>
{%- endif %}{% endfor %}
{%- endif %}

# A package for each platform of each variant. Copy one to ship a family of cards on its own.
variants:
{%- for variant in variants %}
  << variant.backend >>:
    backend: << variant.backend >>
    platforms: [<< platform >>]
{%- if variant.archs %}
    archs: [<< variant.archs >>] # << variant.origin >>
{%- endif %}
{%- if variant.settings %}
    cmake:
{%- for line in variant.settings %}
      << line >>
{%- endfor %}
{%- endif %}
{%- endfor %}
