          FATSHIP_KEY: ${{ secrets.FATSHIP_KEY }}
          FATSHIP_KEY_PASSWORD: ${{ secrets.FATSHIP_KEY_PASSWORD }}
{%- if repository %}
          GITHUB_TOKEN: ${{ secrets.FATSHIP_RELEASE_TOKEN }}
          REPOSITORY: << repository >>
{%- else %}
          GITHUB_TOKEN: ${{ github.token }}
          REPOSITORY: ${{ github.repository }}
{%- endif %}
