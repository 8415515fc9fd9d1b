      - uses: << actions.checkout >>
        with:
          persist-credentials: false
          submodules: recursive
