name: Card report
description: Tell us how a package runs on your GPU. A failure is as useful as a pass.
title: "Card report: "
body:
  - type: markdown
    attributes:
      value: |
        Run `fatship-update report`, or `fatship report` to build for your card first. Either writes `report.json`.
        A workflow checks the report, and opens a pull request with it.
  - type: textarea
    id: report
    attributes:
      label: Report
      description: The whole content of report.json. Paste the text; an attached file is not read.
      render: json
    validations:
      required: true
  - type: textarea
    id: notes
    attributes:
      label: Notes
      description: Anything else. Would you test later builds on this card too?
