# The view and the three labels follow the cited paper. The wording around them is ours.
name: miscommunication_in_dialog
title: Miscommunication, in the whole dialog
description: One question about each system turn, with the whole dialog in view.
citation: Lopes et al. (2016), “The SpeDial Datasets”, section 3.
unit: turn
speaker: system
instructions: |
  You will see a conversation between a user and an automated system. Decide whether the highlighted system turn fits what the user has said so far.

  - It is problematic if the system gets the user wrong, ignores them, or asks again for what it was told.
  - It is not problematic if it follows sensibly, even when the news is bad.
  - Use the rest of the conversation as a clue, but judge only the highlighted turn.
questions:
  - name: miscommunication
    title: Miscommunication
    text: Is the highlighted system turn problematic?
    kind: nominal
    options:
      - {value: 0, label: Not problematic}
      - {value: 1, label: Problematic}
      - {value: 2, label: Cannot tell, off_scale: true}
