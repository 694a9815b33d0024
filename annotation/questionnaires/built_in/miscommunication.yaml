# The snippets and the three labels follow the cited paper. The wording around them is ours.
name: miscommunication
title: Miscommunication
description: >-
  One question about each system turn that answers the user, shown in a four-turn snippet.
  It finds where dialogs go wrong.
citation: Lopes et al. (2016), “The SpeDial Datasets”, section 3.
unit: snippet
instructions: |
  You will see four turns from a conversation between a user and an automated system. Decide whether the highlighted system turn is a fitting answer to what the user had just said.

  - It is problematic if the system gets the user wrong, ignores them, or asks again for what it was just told. The user says “to the airport”, and the system answers “Going to Fair Oaks. Is that right?”
  - It is not problematic if it follows sensibly, even when the news is bad. The user asks for a bus at midnight, and the system answers “The last bus leaves at 11 pm.” Checking a detail that it understood correctly is fine too.
  - The user's next turn is a good clue. “No”, a correction or a repetition often follows a problem.
  - Where you see both what the user said and what the system heard, judge the answer against what the user said.
  - Judge only the highlighted turn. Choose “Cannot tell” when these four turns are not enough to decide.
questions:
  - name: miscommunication
    title: Miscommunication
    text: Is the highlighted system turn problematic?
    kind: nominal
    options:
      - value: 0
        label: Not problematic
        hint: It is a fitting answer to what the user said.
      - value: 1
        label: Problematic
        hint: It misunderstands, ignores or needlessly repeats.
      - value: 2
        label: Cannot tell
        hint: These turns are not enough to decide.
        off_scale: true
