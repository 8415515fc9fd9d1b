# What fatship builds. `fatship plan` shows what it comes to, and `fatship schema` has every key.
schema: 1
product: { name: << name >>, version: << version >> } # or `version: { from: cmake }`, or `{ from: git }`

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
{%- if platforms %}
    platforms:
{%- for platform in platforms %}
      << platform.name >>:
        files: << platform.files >>
{%- endfor %}
{%- endif %}
{%- if program %}
    program: << program >>
{%- endif %}
  # How to test each package before it ships, and on a PC with its card:
  # smoke: { args: --version, expect: << name >>, gpu: { args: --check, expect: ["{device}", passed] } }

# The oldest PC that the packages run on.
floors:
  glibc: "2.28" # Debian 10 and RHEL 8; fatship installs a compiler that builds for it
{%- if avx2 %}
  cpu: x86-64-v3 # the AVX2 that `defines` turns on
{%- else %}
  # cpu: x86-64 # default: what the compile commands need
{%- endif %}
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

# A package for each platform of each variant. Copy one to ship a family of cards on its own.
variants:
{%- for variant in variants %}
  << variant.name >>:
    backend: << variant.backend >>
    platforms: [<< variant.platforms >>]
{%- if variant.archs %}
    archs: [<< variant.archs >>] # << variant.origin >>
{%- endif %}
{%- if variant.split %}
    split: true # a package for each arch, since the project builds for one at a time
{%- endif %}
{%- if variant.defines or variant.files %}
    cmake:
{%- if variant.defines %}
      defines: << variant.defines >>
{%- endif %}
{%- if variant.files %}
      files: << variant.files >>
{%- endif %}
{%- endif %}
{%- endfor %}
