          FATSHIP_KEY: ${{ secrets.FATSHIP_KEY }}
          FATSHIP_KEY_PASSWORD: ${{ secrets.FATSHIP_KEY_PASSWORD }}
{%- if bucket %}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
{%- if bucket.endpoint %}
          AWS_ENDPOINT_URL: << bucket.endpoint >>
{%- endif %}
{%- if bucket.region %}
          AWS_REGION: << bucket.region >>
{%- endif %}
          TO: << bucket.to >>
{%- elif repository %}
          GITHUB_TOKEN: ${{ secrets.FATSHIP_RELEASE_TOKEN }}
          TO: << repository >>
{%- else %}
          GITHUB_TOKEN: ${{ github.token }}
          TO: github:${{ github.repository }}
{%- endif %}
